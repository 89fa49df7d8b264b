"""Measure the tool beside a baseline and print a Markdown table. Exits 1 if a target is missed."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Command, Sample, measure
from bench.table import BENCHMARKS, Benchmark
from bench.workloads import ensure_workload

CACHE = Path(__file__).parent.parent / ".cache" / "bench"
HEADER = ("Workload", "onnx-rewrite", "Baseline", "Ratio (target)", "Peak memory (target)", "Verdict")
WIDTHS = (20, 24, 31, 14, 20, 7)


def median_seconds(samples: list[Sample]) -> float:
    return statistics.median(sample.seconds for sample in samples)


def describe_time(samples: list[Sample]) -> str:
    times = [sample.seconds for sample in samples]
    return f"{median_seconds(samples):.3f} s ({min(times):.3f}-{max(times):.3f})"


@dataclass(frozen=True)
class Result:
    benchmark: Benchmark
    tool: list[Sample]
    baseline: list[Sample]

    @property
    def ratio(self) -> float:
        return median_seconds(self.tool) / median_seconds(self.baseline)

    @property
    def peak_mib(self) -> float:
        return max(sample.peak_mib for sample in self.tool)

    @property
    def met(self) -> bool:
        return self.ratio <= self.benchmark.max_ratio and self.peak_mib <= self.benchmark.max_peak_mib

    def cells(self) -> tuple[str, ...]:
        return (
            self.benchmark.workload,
            describe_time(self.tool),
            f"{self.benchmark.baseline.name} {describe_time(self.baseline)}",
            f"{self.ratio:.2f}x ({self.benchmark.max_ratio}x)",
            f"{self.peak_mib:.0f} MiB ({self.benchmark.max_peak_mib} MiB)",
            "met" if self.met else "MISSED",
        )


def measure_fresh(command: Callable[[Path, Path], Command], source: Path) -> Sample:
    """Replacing a file costs a sync that a new one does not, so every run gets an empty folder."""
    os.sync()  # so that no run pays for the writes of the one before
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        return measure(command(source, Path(folder) / source.name))


def run_benchmark(tool: Path, benchmark: Benchmark, runs: int) -> Result:
    def rewrite(source: Path, target: Path) -> Command:
        return [tool, source, target, *benchmark.flags]

    model = ensure_workload(benchmark.workload, CACHE)
    rounds = [
        (measure_fresh(rewrite, model), measure_fresh(benchmark.baseline.command, model)) for _ in range(runs + 1)
    ]
    warm = rounds[1:]  # the first round fills the page cache
    return Result(benchmark, [ours for ours, _ in warm], [theirs for _, theirs in warm])


def print_row(cells: tuple[str, ...]) -> None:
    print("|", " | ".join(map(str.ljust, cells, WIDTHS)), "|", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="workloads (default: all)")
    parser.add_argument("--tool", type=Path, required=True, help="the binary to measure")
    parser.add_argument("--runs", type=int, default=7, help="measured runs of each command (default: %(default)s)")
    args = parser.parse_args()
    known = [benchmark.workload for benchmark in BENCHMARKS]
    if unknown := [name for name in args.names if name not in known]:
        parser.error(f"no benchmark on {', '.join(unknown)}; there are {', '.join(known)}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    return args


def main() -> int:
    args = parse_arguments()
    CACHE.mkdir(parents=True, exist_ok=True)
    print_row(HEADER)
    print_row(tuple("-" * width for width in WIDTHS))
    results = []
    for benchmark in BENCHMARKS:
        if not args.names or benchmark.workload in args.names:
            results.append(run_benchmark(args.tool, benchmark, args.runs))
            print_row(results[-1].cells())
    return 0 if all(result.met for result in results) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stderr}")
