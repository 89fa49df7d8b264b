"""What is measured, against what, and the targets. A new benchmark is one row of BENCHMARKS."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Command

LOAD_CHECK_SAVE = "import onnx, sys; m = onnx.load(sys.argv[1]); onnx.checker.check_model(m); onnx.save(m, sys.argv[2])"
RUNTIME_FLOAT16 = (
    "import onnx, sys; from onnxruntime.transformers.float16 import convert_float_to_float16 as convert; "
    "onnx.save(convert(onnx.load(sys.argv[1]), keep_io_types=True), sys.argv[2])"
)


@dataclass(frozen=True)
class Baseline:
    name: str
    command: Callable[[Path, Path], Command]  # from the paths of the input and output models


@dataclass(frozen=True)
class SmallerWorkload:
    """The tool as its own baseline, with the same flags."""

    name: str


@dataclass(frozen=True)
class Benchmark:
    workload: str
    flags: tuple[str, ...]
    baseline: Baseline | SmallerWorkload
    max_ratio: float
    max_peak_mib: int | None = None
    label: str = ""  # for a workload's second benchmark

    @property
    def name(self) -> str:
        return self.label or self.workload


COPY = Baseline("cp", lambda source, target: ["cp", *sorted(source.parent.iterdir()), target.parent])
PYTHON = Baseline("Python", lambda source, target: [sys.executable, "-c", LOAD_CHECK_SAVE, source, target])
CONVERTER = Baseline("ONNX Runtime", lambda source, target: [sys.executable, "-c", RUNTIME_FLOAT16, source, target])

BENCHMARKS = [
    Benchmark("split59-1gb", ("--max-outputs", "6"), COPY, max_ratio=1.3, max_peak_mib=100),
    Benchmark("split59-3gb-external", ("--max-outputs", "6"), COPY, max_ratio=1.3, max_peak_mib=100),
    Benchmark("nodes-100k", ("--max-outputs", "6"), PYTHON, max_ratio=0.6, max_peak_mib=200),
    Benchmark("conv-500mb", ("--fold-batchnorm",), COPY, max_ratio=2.5, max_peak_mib=150),
    Benchmark("conv-500mb", ("--float16",), COPY, max_ratio=2.5, max_peak_mib=100, label="float16"),
    Benchmark("conv-500mb", ("--float16",), CONVERTER, max_ratio=0.2, max_peak_mib=100, label="float16-peer"),
    Benchmark("split59-3gb-external", ("--float16",), COPY, max_ratio=2.5, max_peak_mib=100, label="float16-3gb"),
    Benchmark("nodes-100k", ("-O",), SmallerWorkload("nodes-10k"), max_ratio=13, label="scaling"),
]
