"""Folds that come in long rows, and weights that do not all fit in memory."""

import json

import numpy as np
import onnx

from tests.support.graphs import op_counts
from tests.support.runtime import assert_identical, execute
from tests.support.text_models import build_model


def fold(tool, tmp_path, text, feeds, *flags):
    """Returns the nodes that are left, having compared the results."""
    source, target = tmp_path / "in.onnx", tmp_path / "out.onnx"
    onnx.save(build_model(text), source)
    report = json.loads(tool(source, target, "--fold-constants", *flags, "--report", "-").stdout)
    assert not report["warnings"]
    assert_identical(execute(source, feeds), execute(target, feeds))
    return op_counts(onnx.load(target))


def test_a_chain_longer_than_a_batch(tool, tmp_path):
    chain = " ".join(f"v{i + 1} = Add (v{i}, k)" for i in range(2500))
    text = f"g (float x) => (float y) <float v0 = {{0}}, float k = {{0.1}}> {{ {chain} y = Mul (x, v2500) }}"
    assert fold(tool, tmp_path, text, {"x": np.array(2, np.float32)})["nodes"] == 1


def test_more_sizes_through_floats_than_there_are_sweeps(tool, tmp_path):
    stages = " ".join(
        f"s{i} = Shape (v{i}) f{i} = Cast <to = 1> (s{i}) g{i} = Add (f{i}, one) t{i} = Cast <to = 7> (g{i}) "
        f'v{i + 1} = Resize (v{i}, "", "", t{i})'
        for i in range(40)
    )
    text = f"g (float[2] v0) => (float[?] v40) <float one = {{1}}> {{ {stages} }}"
    assert fold(tool, tmp_path, text, {"v0": np.array([1, 2], np.float32)})["nodes"] == 40


def test_results_that_wait_in_a_file(tool, tmp_path):
    weights = ", ".join(f"float[1024,1024] w_{i}" for i in range(6))
    layers = " ".join(f"t{i} = Transpose (w_{i}) v{i + 1} = MatMul (v{i}, t{i})" for i in range(6))
    text = f"g (float[1,1024] v0, {weights}) => (float[1,1024] v6) {{ {layers} }}"
    assert fold(tool, tmp_path, text, {"v0": np.ones((1, 1024), np.float32)})["nodes"] == 6


def test_reshaping_a_weight_needs_no_runtime(tool, tmp_path):
    body = "r = Reshape (w_a, s) y = Add (x, r)"
    text = f"g (float[512] x, float[2,256] w_a) => (float[512] y) <int64[1] s = {{-1}}> {{ {body} }}"
    left = fold(tool, tmp_path, text, {"x": np.ones(512, np.float32)}, "--skip-check", "--ort-library", "missing.so")
    assert left["nodes"] == 1
