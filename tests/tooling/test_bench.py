"""The benchmark's bookkeeping. Nothing here depends on how long anything takes."""

import subprocess
import sys

import numpy as np
import onnx
import pytest

from bench.judge import find_faults
from bench.measure import Sample, measure
from bench.optimizers import Outcome, run_optimizer
from bench.peer_models import model_names
from bench.peers import Comparison
from bench.run import Result
from bench.table import COPY, Benchmark, SmallerWorkload
from models import zoo
from tests.real_models.inputs import FEEDS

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


@pytest.mark.parametrize(("seconds", "met"), [(12.9, True), (13.1, False)])
def test_scaling_is_judged_by_time_alone(seconds, met):
    benchmark = Benchmark("large", (), SmallerWorkload("small"), max_ratio=13)
    assert Result(benchmark, [Sample(seconds, 9000)], [Sample(1.0, 1)]).met == met


@pytest.mark.parametrize(
    ("ours", "misses"),
    [
        (Outcome("ours", latency=0.94, seconds=0.2), []),
        (Outcome("ours", latency=0.95, seconds=0.2), ["behind a peer"]),
        (Outcome("ours", latency=1.06, seconds=0.21), ["slower", "behind a peer", "time"]),
        (Outcome("ours", latency=0.5, wrong="why", lost_fusions=1), ["right", "fusions"]),
        (Outcome("ours", latency=0.5, wrong_in_openvino="why"), ["OpenVINO"]),
        (Outcome("ours", failure="why"), ["no result"]),
    ],
)
def test_targets_are_set_by_the_best_right_peer_and_the_fastest_finished_one(ours, misses):
    peers = [
        Outcome("failed", failure="timed out"),
        Outcome("wrong", latency=0.1, seconds=1.0, wrong="why"),
        Outcome("right", latency=0.9, seconds=2.0),
    ]
    assert Comparison("model", ours, peers).misses == misses


@pytest.mark.parametrize(
    ("script", "timeout", "failure"),
    [
        ("echo first >&2; echo last >&2; exit 3", 60, "exit status 3: last"),
        ("exec sleep 60", 0.1, "timed out"),
        ("true", 60, "wrote no model"),
    ],
)
def test_failing_peer_is_an_outcome(script, timeout, failure, tmp_path):
    target = tmp_path / "out.onnx"
    target.write_text("from an earlier run")
    assert run_optimizer("peer", ["sh", "-c", script], target, 1, timeout).failure == failure


@pytest.mark.parametrize(
    ("body", "valid", "right"),
    [
        ("two = Constant <value_float = 2.0> () y = Mul(x, two)", True, True),
        ("y = Mul(x, x)", True, False),  # right at the first size only
        ("y = Add(x, missing)", False, False),
    ],
)
def test_judge_tells_valid_from_right(body, valid, right, tmp_path):
    paths = tmp_path / "original.onnx", tmp_path / "optimized.onnx"
    for path, nodes in zip(paths, ("y = Add(x, x)", body), strict=True):
        text = f'<ir_version: 8, opset_import: ["": 17]> g (float[N] x) => (float[N] y) {{ {nodes} }}'
        onnx.save(onnx.parser.parse_model(text), path)
    verdict = find_faults(*paths, [{"x": np.full(size, size, np.float32)} for size in (2, 3)])
    assert (not verdict["invalid"], not verdict["wrong"]) == (valid, right)


def test_every_published_model_has_inputs_at_two_sizes():
    for name in set(model_names()) - set(zoo.NAMES):
        assert len({str([value.shape for value in feeds.values()]) for feeds in FEEDS[name]}) >= 2, name
