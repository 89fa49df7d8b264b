"""Rewrites that span many nodes: sampling, large tensors, index arithmetic and the order of uploads."""

import numpy as np
import onnx
import pytest

from tests.support.graphs import op_counts
from tests.support.large_tensors import LARGE_TENSORS, LIMIT
from tests.support.samplers import SAMPLERS


def remarks(report, kind, key):
    return [remark[key] for row in report["passes"] for remark in row[kind]]


@pytest.mark.parametrize("opset", [13, 17, 21])
@pytest.mark.parametrize("name", SAMPLERS)
def test_blend_becomes_one_grid_sample(same, name, opset, tmp_path):
    same(SAMPLERS[name], "--target", "webgpu", "--fail-on-fallback", opset=opset)
    counts = op_counts(onnx.load(tmp_path / "out.onnx"))
    assert opset < 16 or (counts["GridSample"], counts["Floor"]) == (1, 0)


@pytest.mark.parametrize("name", SAMPLERS)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int64 right = {5}", "int64 right = {4}"),
        ("int64 step = {1}", "int64 step = {2}"),
        ("float one = {1}", "float one = {2}"),
        ("Mul (v_weight1, u_weight0)", "Mul (v_weight0, u_weight1)"),
        ("Floor (u_at)", "Ceil (u_at)"),
        ("Add (term10, term11)", "Add (term10, term10)"),
        ("y = Add", "y = Sub"),
    ],
)
def test_other_arithmetic_is_no_blend(same, name, old, new):
    assert old in SAMPLERS[name]
    report = same(SAMPLERS[name].replace(old, new), "--target", "webgpu")
    assert "blend-to-grid-sample" not in remarks(report, "rewrites", "rule")


@pytest.mark.parametrize("name", LARGE_TENSORS)
def test_large_tensor_is_never_made(same, name):
    report = same(LARGE_TENSORS[name], "--target", "webgpu", "--max-tensor-bytes", LIMIT)
    assert "split-large-tensors" in remarks(report, "rewrites", "rule")
    assert report["target"]["largest_tensor"]["bytes"] <= LIMIT


def test_limit_comes_from_the_target(same, profile):
    small = profile(f'format = 1\nextends = "webgpu"\n[limits]\nmax-tensor-bytes = {LIMIT}')
    assert same(LARGE_TENSORS["attention"], "--target", small)["target"]["verdict"] == "runs"


@pytest.mark.parametrize(
    ("result", "body", "code"),
    [
        ("float[50, 50]", "s = Add (a, b)  y = Relu (s)", "needed-whole"),
        ("float[1, 1]", "s = Add (a, b)  c = CumSum (s, zero)  y = ReduceMax (c)", "no-axis"),
    ],
)
def test_large_tensor_that_stays_has_a_reason(same, result, body, code):
    text = f"g (float[50, 1] a, float[1, 50] b) => ({result} y) <int64 zero = {{0}}> {{ {body} }}"
    report = same(text, "--max-tensor-bytes", LIMIT)
    assert remarks(report, "declined", "code") == [code]


def index_from(body):
    constants = "<int64 low = {0}, int64 high = {3}, int64 far = {4000000000}, float big = {1e10}>"
    return f"g (float[8] x, float[4, 3] w_t) => (float[8, 3] y) {constants} {{ {body}  y = Gather (w_t, k) }}"


def test_clamped_index_leaves_no_int64(same):
    text = index_from("s = Mul (x, big)  f = Floor (s)  i = Cast <to = 7> (f)  k = Clip (i, low, high)")
    same(text, "--target", "webgpu", "--fail-on-fallback")


def test_index_that_needs_64_bits_keeps_its_value(same):
    same(
        index_from("s = Mul (x, big)  i = Cast <to = 7> (s)  d = Div (i, far)  k = Clip (d, low, high)"),
        "--target",
        "webgpu",
    )


RACE = """g (float[4] a, float[4] b) => (float[4] y, float[4] z) {
    p = Softplus (a)  y = Neg (p)  q = Softplus (b)  z = Neg (q) }"""


def test_fallback_that_may_overwrite_a_tensor_fails(check, profile):
    assert "upload-race" in [finding["code"] for finding in check(RACE, "webgpu", status=1)["findings"]]
    ordered = profile('format = 1\nextends = "webgpu"\n[limits]\nordered-uploads = true')
    assert check(RACE, ordered)["verdict"] == "falls-back"


def test_reader_waits_for_the_upload(same):
    report = same(RACE, "--target", "webgpu", "--no-lower")
    assert report["target"]["verdict"] == "falls-back"
    assert "order-uploads" in remarks(report, "rewrites", "rule")


def test_race_between_inputs_that_only_share_names(same):
    text = """g (int64[B, S] a, int64[B, S] b) => (float[B, S] y, float[B, S] z) {
        i = Cast <to = 1> (a)  j = Cast <to = 1> (b)  s = Sin (i)  c = Cos (j)  y = Exp (s)  z = Exp (c) }"""
    report = same(text, "--target", "webgpu", feeds={"a": np.full((2, 3), 4), "b": np.full((2, 3), 5)})
    assert "order-uploads" in remarks(report, "rewrites", "rule")


def test_index_that_is_an_output_too_stays(same):
    text = """g (float[4, 3] x, float[2] s) => (float[2, 3] y, int64[2] b) <int64 one = {1}> {
        a = Cast <to = 7> (s)  b = Add (a, one)  y = Gather (x, b) }"""
    assert same(text, "--target", "webgpu")["target"]["verdict"] == "falls-back"


def test_slices_of_a_large_input_are_not_split_again(same, tmp_path):
    text = "g (float[2, 64] x) => (float[2, 1] y) { r = Relu (x)  s = Softmax (r)  y = ReduceMax <axes = [1]> (s) }"
    same(text, "--max-tensor-bytes", "128")
    assert len(onnx.load(tmp_path / "out.onnx").graph.node) == 3


def test_node_that_parts_two_casts_waits_for_uploads_too(rewrite):
    text = """g (float[4] x, bool[4] m) => (bool[4] y, float[4] a, float[4] b) <float s = {0.013}, float t = {0.013}> {
        i = Cast <to = 7> (x)  j = Identity (i)  k = Cast <to = 9> (j)  y = Xor (k, m)
        n = Neg (x)  q = QuantizeLinear (n, s)  d = DequantizeLinear (q, s)  c = Concat <axis = 0> (d, d, d)
        r = QuantizeLinear (c, s)  e = DequantizeLinear (r, s)  a, f, h = Split <axis = 0, num_outputs = 3> (e)
        p = QuantizeLinear (h, s)  b = DequantizeLinear (p, t) }"""
    report = rewrite(text, "--target", "webgpu", "--narrow-int64", opset=24)
    assert "upload-race" not in [finding["code"] for finding in report["target"]["findings"]]


def test_names_stay_short_however_many_uploads_a_node_waits_for(same, profile, tmp_path):
    path = profile("""format = 1
        limits.ordered-uploads = false
        operators = [{ names = ["Softplus"], supported = false }]""")
    count = range(8)
    ports = [", ".join(f"float[4] {side}{i}" for i in count) for side in "xy"]
    nodes = " ".join(f"p{i} = Softplus (x{i})  y{i} = Neg (p{i})" for i in count)
    same(f"g ({ports[0]}) => ({ports[1]}) {{ {nodes} }}", "--target", path, "--no-lower")
    assert max(len(node.output[0]) for node in onnx.load(tmp_path / "out.onnx").graph.node) < 16


def test_gelu_that_waits_for_an_upload_stays_whole(same, profile, tmp_path):
    path = profile(
        'format = 1\nlimits.ordered-uploads = false\noperators = [{ names = ["Softplus"], supported = false }]'
    )
    text = """g (float[4] a, float[4] b) => (float[4] y, float[4] z)
        <float root = {1.4142135}, float one = {1}, float half = {0.5}> {
        p = Softplus (a)  d = Div (p, root)  e = Erf (d)  s = Add (e, one)  m = Mul (p, s)  y = Mul (m, half)
        q = Softplus (b)  z = Neg (q) }"""
    assert "order-uploads" in remarks(same(text, "--target", path, "--no-lower"), "rewrites", "rule")
    nodes = {node.output[0]: node for node in onnx.load(tmp_path / "out.onnx").graph.node}
    assert nodes["d"].input[0] == nodes["m"].input[0] != "p"


def test_rewrite_is_declined_if_its_race_cannot_be_settled(same, profile):
    path = profile(
        """format = 1
        limits.ordered-uploads = false
        operators = [{ names = ["Det", "Sum", "Where"], supported = false }]"""
    )
    text = """g (float[4,2,2] a, float[4] b) => (float[4] p, float[4] q) {
        d = Det (a)  p = Sum (d, d)  s = Sin (b)  q = Exp (s) }"""
    report = same(text, "--target", path)
    assert (report["target"]["verdict"], remarks(report, "declined", "code").count("target")) == ("falls-back", 1)
