"""What is lowered for DLA, Core ML and WebNN. No such device runs here, so the CPU compares the numbers."""

import json

import numpy as np
import onnx
import pytest

from tests.support.graphs import op_counts
from tests.support.runtime import assert_match, default_session, load_session
from tests.survey.probes import Probe, expand

# A target, the rule that has to fire, and probes in the format of tests/survey/probes.txt.
CASES = [
    ("dla", "matmul-to-conv", "17: MatMul (f[@(1,6|5,6|2,5,6|1,3,2,6)], w[6,4])"),
    ("dla-windows", "matmul-to-conv", "17: Gemm <transB = 1> (f[@(1|3),6], w[4,6], w[4])"),
    ("dla", "global-pool-to-reduce", "17: GlobalAveragePool (f[2,3,@(7,7|13,20|1,67)])"),
    ("dla", "mean-to-pools", "18: Reduce@(Mean|Sum) <keepdims = @(0|1)> (f[1,11,@(12|3,10)], {@(1|-1|1,2)})"),
    ("dla", "concat-on-channels", "17: Concat <axis = @(2|-1)> (f[1,2,3,4], f[1,2,3,4])"),
    ("dla", "expand-instance-norm", "17: InstanceNormalization (f[1,3,@(9|4,5)], wp[3], w[3])"),
    (
        "dla",
        "lift-rank",
        "@(11|17): @(Softmax|Softmax <axis = 1>|Transpose|ReduceMax <axes = [1], keepdims = 0>) (f[1,@(5|3,5)])",
    ),
    ("dla", "lift-rank", "17: Conv@(|Transpose) <strides = [2], dilations = [1]> (f[1,2,9], w[2,2,3])"),
    ("dla", "lift-rank", "17: Slice (f[2,4,5], {1}, {3}, {@(1|-1)})"),
    ("coreml", "lift-rank", "17: @(Max|Average)Pool <kernel_shape = [3], pads = [1,2]> (f[2,2,9])"),
    ("coreml", "lift-rank", "17: BatchNormalization (f[2,3@(|,5)], wp[3], w[3], w[3], wp[3])"),
    ("webnn", "lift-rank", '17: Resize <mode = "linear"> (f[1,2,5], , {1.0,1.0,2.0})'),
    ("dla-windows", "lift-rank", "17: LayerNormalization (f[1,@(6|3,6)], wp[6], w[6])"),
    (
        "dla",
        "crop-after-conv-transpose",
        "17: ConvTranspose <pads = [1,1,1,1], strides = [2,2]> (f[1,2,3,3], w[2,2,4,4])",
    ),
    ("dla", "pad-to-concat", "17: Pad (f[1,2,3,3], {0,@(0|1),1,0,0,0,2,@(1|-1)}, 1.5)"),
    ("dla", "squeeze-to-reshape", "17: @(Unsqueeze|Squeeze) (f[1,1,4], {1})"),
    ("dla", "gather-one-by-slice", "17: Gather <axis = 1> (f[1,3,2,2], @(-1|1|{0}))"),
    ("dla", "hard-sigmoid-to-clip", "@(9|12): HardSigmoid (f3[1,8])"),
    ("dla", "interpolate-by-pools", '17: Resize <mode = "linear"> (f[1,2,3,4], , {1.0,1.0,@(8.0|5.0),@(1.0|2.0|7.0)})'),
    (
        "dla",
        "chain-small-pools",
        "17: MaxPool <kernel_shape = [13,@(9|17|3)], pads = [6,2,@(6|0),1], strides = [2,1]> (f[1,2,9,15])",
    ),
    ("dla", "chain-small-pools", "17: AveragePool <kernel_shape = [@(12|29),14], strides = [12,14]> (f[1,2,29,30])"),
    ("dla", "pad-to-concat", '17: Pad <mode = "@(edge|reflect)"> (f[1,2,4,5], {0,0,3,1,0,0,2,0})'),
    ("dla", "where-to-mul", "17: t = DequantizeLinear (q[1,4], 0.1)  y = Where (wb[4], t, 0.0)"),
    ("coreml", "expand-to-tile", "17: Expand (f[3,1], {@(3,4|2,1,4)})"),
    ("coreml", "logic-to-arithmetic", "17: Not (b[7])"),
    (
        "coreml",
        "gather-elements-to-gather",
        "17: i = ArgMax <axis = 1> (f[3,5])  y = GatherElements <axis = 1> (f[3,5], i)",
    ),
    ("coreml", "swap-nearest-modes", "17: Resize (f[1,2,3,3], , {1.0,1.0,@(2.0|3.0),5.0})"),
    ("webnn", "cast-in-two-steps", "17: Cast <to = 9> (@(r|i)[9])"),
    (
        "webnn",
        "grid-sample-to-gathers",
        '20: GridSample <mode = "@(linear|nearest)", padding_mode = "@(zeros|border)", align_corners = @(0|1)>'
        " (f[2,3,4,5], f[2,6,7,2])",
    ),
]


@pytest.mark.parametrize(("target", "rule", "name"), [(*case[:2], name) for case in CASES for name in expand(case[2])])
def test_nothing_falls_back_and_the_result_is_the_same(tool, target, rule, name, tmp_path):
    probe, result = Probe(name), tmp_path / "out.onnx"
    done = tool(probe.save(tmp_path / "in.onnx"), result, "--target", target, "--fail-on-fallback", "--report", "-")
    assert rule in {each["rule"] for step in json.loads(done.stdout)["passes"] for each in step["rewrites"]}
    for load in (load_session, default_session):
        assert_match(probe.wanted, load(result).run(None, probe.feeds), "rounding")


def test_where_that_may_hide_a_nan_stays(rewrite):
    text = """g (float[1, 4] x) => (float[1, 4] y) <bool[4] m = {1, 0, 1, 0}, float zero = {0}>
        { t = Tanh (x)  y = Where (m, t, zero) }"""
    lower = next(each for each in rewrite(text, "--target", "dla")["passes"] if each["name"] == "lower")
    assert [remark["code"] for remark in lower["declined"]] == ["unknown-range"]


def test_nearest_resize_by_a_fraction_keeps_its_modes(same):
    text = "g (float[1,1,4,4] x) => (float[1,1,6,6] y) <float[4] s = {1, 1, 1.5, 1.5}> { y = Resize (x, , s) }"
    assert "swap-nearest-modes" not in json.dumps(same(text, "--target", "coreml"))


def test_gelu_is_lowered_for_a_target_without_fused_kernels(same, tmp_path):
    text = """g (float[1, 8] x) => (float[1, 8] y) <float root = {1.4142135}, float one = {1}, float half = {0.5}> {
        d = Div (x, root)  e = Erf (d)  a = Add (e, one)  m = Mul (x, a)  y = Mul (m, half) }"""
    same(text, "--target", "dla", "--fail-on-fallback")
    same(text, "--target", "qnn", "--fail-on-fallback")
    assert "Erf" in op_counts(onnx.load(tmp_path / "out.onnx"))


@pytest.mark.parametrize(("target", "verdict"), [("dla", "falls-back"), ("dla-windows", "fails")])
def test_without_a_fallback_a_finding_fails(check, target, verdict):
    text = "g (float[1, 4] x) => (float[1, 4] y) { y = Log (x) }"
    assert check(text, target, status=int(verdict == "fails"))["verdict"] == verdict


MASKED = """g (float[2, 4] x, float[4] hidden) => (float[2, 4] y {}) <float low = {{-3.4e38}}> {{
    mask = Mul (hidden, low)  scores = Add (x, mask)  y = Softmax (scores) }}"""


def test_masks_are_clamped_on_request(same, tmp_path):
    feeds = {"x": np.float32([[1, 2, 3, 4], [-9, 9, 0, 0]]), "hidden": np.float32([0, 1, 0, 1])}
    assert same(MASKED.format(""), "--clamp-masks", "-O", feeds=feeds)["fidelity"] == "lossy"
    constants = onnx.load(tmp_path / "out.onnx").graph.initializer
    assert [onnx.numpy_helper.to_array(each) for each in constants] == [-100]
    assert same(MASKED.format(""), "--target", "qnn", feeds=feeds)["fidelity"] == "exact"


@pytest.mark.parametrize(
    "text",
    [
        MASKED.format(", float[4] mask"),
        MASKED.format("").replace(
            "y = Softmax (scores)", "t = Tanh (x)  scaled = Mul (scores, t)  y = Softmax (scaled)"
        ),
        "g (float[4] x) => (float[4] y) <float cold = {-10000}> { s = Mul (x, cold)  y = Softmax (s) }",
    ],
)
def test_what_may_be_no_mask_stays(rewrite, text):
    passes = rewrite(text, "--clamp-masks")["passes"]
    assert [remark["code"] for each in passes for remark in each["declined"]] == ["not-a-mask"]


def test_quantized_product_stays_on_dla(same):
    text = """g (float[1,3] x) => (float[1,2] y) <int8[3,2] q = {1,2,3,4,5,6}, float s = {0.1}, int8 z = {0}> {
        a = QuantizeLinear (x, s, z)  b = DequantizeLinear (a, s, z)  w = DequantizeLinear (q, s, z)
        c = Gemm (b, w)  d = QuantizeLinear (c, s, z)  y = DequantizeLinear (d, s, z) }"""
    same(text, "--target", "dla", "--fail-on-fallback")


def test_batch_norm_with_parameters_for_each_place_stays(same):
    text = """g (float[2,3,4] x, float[3,4] w_s, float[3,4] p_v) => (float[2,3,4] y)
        { y = BatchNormalization <spatial = 0> (x, w_s, w_s, w_s, p_v) }"""
    same(text, "--target", "coreml", opset=8)


def test_cast_is_no_progress_where_the_target_has_none(rewrite, tmp_path):
    rewrite("g (float[1,4] x) => (bool[1,4] y) { y = IsNaN (x) }", "--target", "dla")
    assert [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node] == ["IsNaN"]


def test_nan_in_a_grid_gives_nan(rewrite, tmp_path):
    rewrite(
        "g (float[1,1,3,3] x, float[1,1,1,2] q) => (float[1,1,1,1] y) { y = GridSample (x, q) }", "--target", "webnn"
    )
    feeds = {"x": np.ones((1, 1, 3, 3), np.float32), "q": np.full((1, 1, 1, 2), np.nan, np.float32)}
    assert np.isnan(load_session(tmp_path / "out.onnx").run(None, feeds)[0]).all()


def test_profile_may_bring_a_fallback_back(check, profile):
    path = profile('format = 1\nextends = "dla-windows"\nfallback = "the GPU"')
    assert check("g (float[1, 4] x) => (float[1, 4] y) { y = Log (x) }", path)["verdict"] == "falls-back"


TWO_SCALES = """g (float[8] x) => (float[8] y)
  <uint8 k = {{255}}, uint8 twin = {{255}}, uint8 z = {{0}}, uint8 middle = {{128}},
   float s = {{0.05}}, float small = {{0.002}}, float large = {{0.01}}> {{
  q0 = QuantizeLinear (x, s, middle)  d0 = DequantizeLinear (q0, s, middle)
  a = DequantizeLinear (k, small, z)  m = Mul (d0, a)
  q1 = QuantizeLinear (m, s, middle)  d1 = DequantizeLinear (q1, s, middle)
  b = DequantizeLinear ({}, large, z)  t = Add (d1, b)
  q2 = QuantizeLinear (t, s, middle)  y = DequantizeLinear (q2, s, middle) }}"""


@pytest.mark.parametrize(("second", "flags"), [("twin", ["-O"]), ("k", ["--target", "qnn"])])
def test_quantized_constants_of_two_scales_stay_apart(same, second, flags, tmp_path):
    """The HTP would take the first scale for both."""
    same(TWO_SCALES.format(second), *flags)
    stored = [node.input[0] for node in onnx.load(tmp_path / "out.onnx").graph.node if node.op_type[0] == "D"]
    assert len(set(stored)) == len(stored)
