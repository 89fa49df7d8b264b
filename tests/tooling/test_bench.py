"""The benchmark's bookkeeping. Nothing here depends on how long anything takes."""

import subprocess
import sys

import pytest

from bench.measure import Sample, measure
from bench.run import Result
from bench.table import COPY, Benchmark

MIB = 1 << 20


def test_peak_memory_is_the_commands_own():
    ballast = b"x" * (200 * MIB)
    assert measure(["true"]).peak_mib < len(ballast) / MIB / 10
    assert measure([sys.executable, "-c", f"b'x' * (100 * {MIB})"]).peak_mib > 100


def test_failing_command_is_not_a_measurement():
    with pytest.raises(subprocess.CalledProcessError):
        measure(["false"])


@pytest.mark.parametrize(
    ("tool_runs", "met"),
    [
        ([(1.2, 90), (1.2, 90), (9.0, 90)], True),
        ([(1.2, 90), (1.4, 90), (1.4, 90)], False),
        ([(1.2, 90), (1.2, 90), (1.2, 110)], False),
    ],
)
def test_verdict_takes_the_median_time_and_the_largest_peak(tool_runs, met):
    benchmark = Benchmark("workload", (), COPY, max_ratio=1.3, max_peak_mib=100)
    assert Result(benchmark, [Sample(*run) for run in tool_runs], [Sample(1.0, 1)] * 3).met == met
