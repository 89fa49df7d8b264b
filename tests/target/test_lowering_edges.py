"""Lowered operators on the sizes and numbers that the survey's probes do not have."""

import numpy as np
import onnx
import pytest

from tests.support.graphs import op_counts
from tests.support.runtime import execute

WEBGPU = ("--target", "webgpu")
RNG = np.random.default_rng(0)


def floats(*shape):
    return RNG.normal(size=shape).astype(np.float32)


def resize(mode, scales):
    return f"""g (float[1, 1, 32, 8] x) => (float[1, 1, ?, ?] y) <float[4] s = {{1, 1, {scales}}}>
        {{ y = Resize <mode = "{mode}"> (x, , s) }}"""


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("scales", ["1.1, 1.1", "1.02, 1.1"])
def test_resize_whose_scale_keeps_a_length(same, mode, scales):
    same(resize(mode, scales), *WEBGPU)


def test_linear_resize_keeps_an_infinity_near_its_place(rewrite, tmp_path):
    rewrite(resize("linear", "1.3, 1.3"), *WEBGPU)
    image = floats(1, 1, 32, 8)
    image[0, 0, 0, 0] = -np.inf
    assert np.isfinite(execute(tmp_path / "out.onnx", {"x": image})[0][0, 0, 3:]).all()


@pytest.mark.parametrize("length", [0, 1, 5])
def test_count_over_a_dynamic_axis(same, length):
    text = """g (float[N, 2] x) => (int32 y) <float zero = {0}> {
        b = Greater (x, zero)  i = Cast <to = 6> (b)  y = ReduceSum <keepdims = 0> (i) }"""
    same(text, *WEBGPU, "--fail-on-fallback", feeds={"x": floats(length, 2)})


@pytest.mark.parametrize("batches", [(3, 1), (1, 3), (3, 3)])
def test_einsum_broadcasts_a_dynamic_batch(same, batches):
    text = (
        'g (float[B,2,3,4] a, float[C,5,3,4] b) => (float[?,2,5] y) { y = Einsum <equation = "bqhd,bkhd->bqk"> (a, b) }'
    )
    same(text, *WEBGPU, feeds={"a": floats(batches[0], 2, 3, 4), "b": floats(batches[1], 5, 3, 4)})


def test_softplus_keeps_small_results(same):
    text = "g (float[6] x) => (float[6] y) { s = Softplus (x)  y = Log (s) }"
    same(text, *WEBGPU, feeds={"x": np.float32([-20, -17, -4.7, -4.5, 0, 100])})


def test_large_floats_cancel_as_integers(same):
    text = """g (float[2] x) => (int32[2] y) <int64 far = {3000000000}> {
        i = Cast <to = 7> (x)  d = Sub (i, far)  y = Cast <to = 6> (d) }"""
    same(text, *WEBGPU, feeds={"x": np.float32([3e9, 2.9e9])})


def gru(steps):
    return f"""g (float[{steps}, 2, 3] x, int32[2] n, float[1, 2, 2] h, float[1, 6, 3] w_w, float[1, 6, 2] w_r)
        => (float[{steps}, 1, 2, 2] y, float[1, 2, 2] last)
        {{ y, last = GRU <hidden_size = 2> (x, w_w, w_r, , n, h) }}"""


def test_sequence_of_length_zero(same):
    same(gru(3), *WEBGPU, feeds={"x": floats(3, 2, 3), "n": np.int32([0, 2]), "h": floats(1, 2, 2)})


def test_long_sequence_is_not_unrolled(same, tmp_path):
    same(
        """g (float[200, 1, 3] x, float[1, 8, 3] w_w, float[1, 8, 2] w_r, float[1, 16] w_b) => (float[200, 1, 1, 2] y)
        { y = LSTM <hidden_size = 2> (x, w_w, w_r, w_b) }""",
        *WEBGPU,
    )
    assert op_counts(onnx.load(tmp_path / "out.onnx"))["LSTM"] == 1


@pytest.mark.parametrize("node", ["LRN <size = 3>", "LpNormalization <axis = 1>", "GlobalLpPool"])
def test_float16_is_squared_in_float(rewrite, node, tmp_path):
    rewrite(f"g (float16[1, 4, 2, 2] x) => (float16[1, 4, ?, ?] y) {{ y = {node} (x) }}", *WEBGPU)
    nodes = onnx.load(tmp_path / "out.onnx").graph.node
    assert [each.op_type for each in nodes if "x" in each.input] == ["Cast"]


def test_empty_part_of_a_dynamic_split(same, tmp_path):
    text = """g (float[N, 2] x) => (float[N, 0] a, float[N, 2] b) <int64[2] sizes = {0, 2}>
        { a, b = Split <axis = 1> (x, sizes) }"""
    same(text, *WEBGPU, feeds={"x": floats(3, 2)})
    assert "Split" not in op_counts(onnx.load(tmp_path / "out.onnx"))


def test_sum_beyond_int32_keeps_its_low_bits(same, profile):
    text = """g (float[3] x) => (int32[1] y) <float zero = {0}, int64 large = {2147483646}> {
        b = Greater (x, zero)  i = Cast <to = 7> (b)  a = Add (i, large)  s = ReduceSum (a)  y = Cast <to = 6> (s) }"""
    same(text, "--target", profile('format = 1\nlimits.types = ["float", "int32", "bool"]'))


RACE = "u = Det (a)  p = Neg (u)  w = Det (b)  q = Exp (w)"


def test_race_inside_a_function_is_settled(rewrite):
    text = f"""<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
        g (float[4,2,2] x, float[4,2,2] v) => (float[4] y, float[4] z) {{ y, z = local.F (x, v) }}
        <domain: "local", opset_import: ["" : 17]> F (a, b) => (p, q) {{ {RACE} }}"""
    assert rewrite(text, *WEBGPU)["target"]["verdict"] == "falls-back"
    rewrite(text, *WEBGPU, "--no-inline-functions", status=1)


def test_no_wait_is_added_that_the_target_rejects(rewrite, profile):
    path = profile("""format = 1
        limits.ordered-uploads = false
        operators = [{ names = ["Det"], supported = false }, { names = ["Where"], max-rank = 0 }]""")
    text = f"g (float[4,2,2] a, float[4,2,2] b) => (float[4] p, float[4] q) {{ {RACE} }}"
    ordering = next(
        each for each in rewrite(text, "--target", path, status=1)["passes"] if each["name"] == "order-uploads"
    )
    assert (ordering["rewrites"], {remark["code"] for remark in ordering["declined"]}) == ([], {"target"})


def test_reader_waits_for_several_uploads_in_few_nodes(same, tmp_path):
    inputs = ", ".join(f"float[4,2,2] x{i}" for i in range(4))
    body = " ".join(f"d{i} = Det (x{i})  n{i} = Neg (d{i})  y{i} = Exp (n{i})" for i in range(4))
    same(f"g ({inputs}) => ({', '.join(f'float[4] y{i}' for i in range(4))}) {{ {body} }}", *WEBGPU, "-O")
    assert op_counts(onnx.load(tmp_path / "out.onnx"))["nodes"] < 120


def test_cast_in_two_steps_is_not_merged_again(same):
    text = "g (float[4] x) => (int64[4] y) <float zero = {0}> { b = Greater (x, zero)  y = Cast <to = 7> (b) }"
    assert not same(text, "--target", "qnn", "--fail-on-fallback")["warnings"]


def test_no_form_that_may_fail_goes_into_a_function(rewrite):
    text = """<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
        g (float[2,4] x, float[2,1] v) => (float[2,4] y) { y = local.F (x, v) }
        <domain: "local", opset_import: ["" : 17]> F (a, b) => (c) { c = Min (a, b) }"""
    assert rewrite(text, *WEBGPU)["target"]["verdict"] != "fails"


def test_race_is_settled_without_a_reshape(same, profile):
    path = profile("""format = 1
        limits.ordered-uploads = false
        operators = [{ names = ["Det", "Reshape"], supported = false }]""")
    text = """g (float[4,3,2,2] a, float[4,3] b) => (float[4,3] p, float[4,3] q) {
        d = Det (a)  p = Neg (d)  s = Sin (b)  q = Exp (s) }"""
    assert same(text, "--target", path)["target"]["verdict"] == "falls-back"


@pytest.mark.parametrize(("most", "is_lowered"), [(9, True), (2**62, False)])
def test_sum_that_may_overflow_is_not_lowered(rewrite, profile, tmp_path, most, is_lowered):
    path = profile('format = 1\noperators = [{ names = ["ReduceSum"], supported = false }]')
    rewrite(
        "g (int64[6] x) => (int64[1] y) { y = ReduceSum (x) }",
        "--target",
        path,
        "--assume-range",
        f"x:0,{most}",
        status=None,
    )
    assert op_counts(onnx.load(tmp_path / "out.onnx"))["CumSum"] == is_lowered


def test_opset_moves_after_a_lowering_that_needs_the_range_of_an_index(same, profile, tool, tmp_path):
    path = profile("""format = 1
        limits.types = ["float", "int32", "bool"]
        operators = [{ names = ["ArgMin"], supported = false }]""")
    text = """g (float[1,4,1] x) => (int64[1,4,1] square, int32[1,1] y) <int64 three = {3}, int64 big = {1073741824}> {
        i = ArgMin (x)  square = Mul (i, i)  d = Div (square, three)  m = Mul (big, d)
        s = ReduceSum <axes = [1], keepdims = 0> (m)  y = Cast <to = 6> (s) }"""
    same(text, "-O", "--target", path, opset=8)
    assert op_counts(onnx.load(tmp_path / "out.onnx"))["ArgMin"] == 0
    tool(tmp_path / "out.onnx", "--dry-run", "-O", "--target", path, "--fail-if-changed")


def test_product_of_doubles_does_not_become_a_conv(same, profile):
    path = profile('format = 1\noperators = [{ names = ["MatMul", "Gemm"], supported = false }]')
    text = "g (double[1,3,2] x) => (double[1,3,2] y) <double[2,2] w = {1, 2, 3, 4}> { y = MatMul (x, w) }"
    same(text, "--target", path, "--skip-check", feeds={"x": RNG.normal(size=(1, 3, 2))})


def test_low_bits_of_a_sum_do_not_saturate(same):
    text = """g (int64[2,2] x) => (int32[2,1] y) <int64 three = {3}, int64 most = {2147483647}> {
        d = Div (x, three)  c = Less (d, three)  w = Where (c, most, d)
        s = ReduceSum <axes = [1]> (w)  y = Cast <to = 6> (s) }"""
    same(text, *WEBGPU, opset=11, feeds={"x": np.full((2, 2), 2**32)})


@pytest.mark.parametrize("multiplier", [6364136223846793005, 2**40 + 1])
def test_a_hash_still_wraps_around_before_it_is_compared(same, multiplier):
    text = f"""g (int64[64] x) => (bool[64] y) <int64 k = {{{multiplier}}}, int64 zero = {{0}}> {{
        h = Mul (x, k)  y = Less (h, zero) }}"""
    same(text, *WEBGPU, feeds={"x": RNG.integers(0, 2**31, 64)})
