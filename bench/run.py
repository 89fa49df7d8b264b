"""Measure the tool beside baselines and other optimizers, and print Markdown tables. Exits 1 if a target is missed."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Command, Sample, measure, median_seconds
from bench.peer_models import ROOT, ensure_model, model_names, python_of
from bench.peers import compare_with_peers
from bench.table import BENCHMARKS, Benchmark, SmallerWorkload
from bench.workloads import CACHE, ensure_workload
from models.fetch import FetchError

ALL_MODELS, VERIFICATION = "peers", "verify"
HEADER = ("Workload", "onnx-rewrite", "Baseline", "Ratio (target)", "Peak memory (target)", "Verdict")
WIDTHS = (20, 24, 48, 14, 20, 7)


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
        max_peak_mib = self.benchmark.max_peak_mib
        return self.ratio <= self.benchmark.max_ratio and (max_peak_mib is None or self.peak_mib <= max_peak_mib)

    def cells(self) -> tuple[str, ...]:
        max_peak_mib = self.benchmark.max_peak_mib
        baseline_peak_mib = max(sample.peak_mib for sample in self.baseline)
        return (
            self.benchmark.name,
            describe_time(self.tool),
            f"{self.benchmark.baseline.name} {describe_time(self.baseline)}, {baseline_peak_mib:.0f} MiB",
            f"{self.ratio:.2f}x ({self.benchmark.max_ratio}x)",
            f"{self.peak_mib:.0f} MiB" + (f" ({max_peak_mib} MiB)" if max_peak_mib else ""),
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
    baseline: tuple[Callable[[Path, Path], Command], Path]
    if isinstance(benchmark.baseline, SmallerWorkload):
        baseline = rewrite, ensure_workload(benchmark.baseline.name, CACHE)
    else:
        baseline = benchmark.baseline.command, model
    rounds = [(measure_fresh(rewrite, model), measure_fresh(*baseline)) for _ in range(runs + 1)]
    warm = rounds[1:]  # the first round fills the page cache
    return Result(benchmark, [ours for ours, _ in warm], [theirs for _, theirs in warm])


def print_row(cells: tuple[str, ...]) -> None:
    print("|", " | ".join(map(str.ljust, cells, WIDTHS)), "|", flush=True)


def compare_with_baselines(tool: Path, benchmarks: list[Benchmark], runs: int) -> bool:
    print_row(HEADER)
    print_row(tuple("-" * width for width in WIDTHS))
    results = []
    for benchmark in benchmarks:
        results.append(run_benchmark(tool, benchmark, runs))
        print_row(results[-1].cells())
    print()
    return all(result.met for result in results)


def judge_verification(tool: Path, models: list[str]) -> bool:
    command: Command = [python_of("peers"), "-m", "bench.verification", tool, *map(ensure_model, models)]
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def parse_arguments() -> argparse.Namespace:
    known = [*(benchmark.name for benchmark in BENCHMARKS), ALL_MODELS, VERIFICATION, *model_names()]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of {', '.join(known)} (default: all but {VERIFICATION})"
    )
    parser.add_argument("--tool", type=Path, required=True, help="the binary to measure")
    parser.add_argument("--runs", type=int, default=7, help="measured runs of each command (default: %(default)s)")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in known]:
        parser.error(f"no benchmark on {', '.join(unknown)}; there are {', '.join(known)}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    args.names = args.names or [*(benchmark.name for benchmark in BENCHMARKS), ALL_MODELS]
    return args


def main() -> int:
    args = parse_arguments()
    CACHE.mkdir(parents=True, exist_ok=True)
    benchmarks = [benchmark for benchmark in BENCHMARKS if benchmark.name in args.names]
    models = [name for name in model_names() if name in args.names or ALL_MODELS in args.names]
    met = []
    if benchmarks:
        met.append(compare_with_baselines(args.tool, benchmarks, args.runs))
    if VERIFICATION in args.names:
        met.append(judge_verification(args.tool, models or model_names()))
    elif models:
        met.append(compare_with_peers(args.tool, models, args.runs))
    return 0 if all(met) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stderr or ''}")
    except FetchError as error:
        sys.exit(str(error))
