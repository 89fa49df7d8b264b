"""--input-shape with a size that differs from a fixed one."""

import numpy as np
import pytest

from tests.interface.signatures import operators, signature
from tests.support.runtime import execute
from tests.support.text_models import build_model

# B stands for the old batch size, and B2 for twice that. Each model has x[B,...] and y[B,...].
BATCHED = {
    "flat": """(float[B,3,4] x, float[12,5] w_a) => (float[B,5] y) <int64[2] s = {B,12}> {
        r = Reshape (x, s)  y = Gemm (r, w_a) }""",
    "open-entry": "(float[B,3,4] x) => (float[B,12] y) <int64[2] s = {B,-1}> { y = Reshape (x, s) }",
    "shared-sizes": """(float[B,6] x, float[B6] w_a) => (float[B,2,3] y, float[B,2,3] k) <int64[3] s = {B,2,3}> {
        y = Reshape (x, s)  k = Reshape (w_a, s) }""",
    "heads": """(float[B,3,4] x) => (float[B,2,3,3] y) <int64[3] s = {3,B2,2}, int64[4] t = {B,2,3,3}> {
        a = Transpose <perm = [1,0,2]> (x)  b = Reshape (a, s)  q = Transpose <perm = [1,0,2]> (b)
        k = Transpose <perm = [1,2,0]> (b)  m = MatMul (q, k)  p = Softmax (m)  y = Reshape (p, t) }""",
    "class-token": """(float[B,3,4] x, float[1,1,4] w_a) => (float[B,4,4] y) <int64[3] s = {B,1,4}> {
        t = Expand (w_a, s)  y = Concat <axis = 1> (t, x) }""",
    "expand": "(float[B,1,4] x) => (float[B,3,4] y) <int64[3] s = {B,3,4}> { y = Expand (x, s) }",
    "resize": "(float[B,2,2,2] x) => (float[B,2,5,5] y) <int64[4] s = {B,2,5,5}> { y = Resize (x, , , s) }",
    "recurrent": """(float[B,3,2] x, float[1,12,2] w_a, float[1,12,4] w_b) => (float[B,4] y)
        <int64[3] s = {1,B,4}, int64[1] zero = {0}> { h = ConstantOfShape (s)  t = Transpose <perm = [1,0,2]> (x)
        all, last = GRU <hidden_size = 4> (t, w_a, w_b, , , h)  y = Squeeze (last, zero) }""",
    "computed-sizes": """(float[B,S,4] x) => (float[B,S,2,2] y) <int64[2] i = {0,1}, int64[2] k = {2,2}> {
        s = Shape (x)  f = Gather (s, i)  t = Concat <axis = 0> (f, k)  y = Reshape (x, t) }""",
    "merged-with-dynamic": """(float[B,S,4] x) => (float[B,S,4] y) <int64[2] k = {-1,4}> {
        s = Shape (x)  r = Reshape (x, k)  p = Softmax (r)  u = Shape (p)  q = Reshape (p, u)  y = Reshape (q, s) }""",
    "function": """(float[B,2,2] x) => (float[B,4] y) { y = l.F (x) }
        <domain: "l", opset_import: ["" : 17]>
        F (i) => (o) { s = Constant <value_ints = [B,4]> ()  o = Reshape (i, s) }""",
}


def model_of(text, batch=1):
    for word, size in (("B6", 6 * batch), ("B2", 2 * batch), ("B", batch)):
        text = text.replace(word, str(size))
    return build_model('<ir_version: 10, opset_import: ["" : 17, "l" : 1]> g ' + text)


def shape_flag(model, size):
    return [
        "--input-shape",
        "x:" + ",".join([str(size)] + ["?"] * (len(model.graph.input[0].type.tensor_type.shape.dim) - 1)),
    ]


@pytest.mark.parametrize(("old", "new"), [(1, "N"), (4, "N"), (4, 1)])
@pytest.mark.parametrize("name", BATCHED)
def test_baked_sizes_follow_the_batch(job, name, old, new):
    model = model_of(BATCHED[name], old)
    result = job.verified(model, *shape_flag(model, new))
    assert f"-> y[{new}," in signature(result)


def test_a_second_run_changes_nothing(job):
    result = job.verified(model_of(BATCHED["class-token"]), "--input-shape", "3,3,4")
    assert job.result(result, "--input-shape", "3,3,4", "--fail-if-changed") == result


@pytest.mark.parametrize(
    ("text", "node"),
    [
        ("(float[4,3] x, float[4,3] w_a) => (float[4,3] y) { y = Add (x, w_a) }", "Add node 'y' pairs that axis"),
        ("(float[1,3] x, float[5,3] w_a) => (float[5,3] y) { y = Add (x, w_a) }", "Add node 'y'"),
        (
            "(float[4,3] x, float[4,3] z) => (float[4,3] y) { y = Add (x, z) }",
            "'z', which is not given the same change",
        ),
        ("(float[1,3] x) => (float[3] y) <int64 i = {0}> { y = Gather (x, i) }", "Gather node 'y'"),
        ("(float[1,3] x) => (float[3] y) { y = Squeeze (x) }", "Squeeze node 'y'"),
        (
            "(float[1,3] x) => (float[1,3] y) <int64[1] a = {0}, int64[1] b = {1}> { y = Slice (x, a, b) }",
            "Slice node 'y'",
        ),
        ("(float[4,3] x) => (float[2,3] y) { y, z = Split (x) }", "Split node 'y'"),
        ("(float[1,3] x) => (float[2,3] y) { y = Concat <axis = 0> (x, x) }", "Concat node 'y'"),
        ("(float[1,3] x) => (float[1,3] y) { y = Softmax <axis = 0> (x) }", "Softmax node 'y'"),
        ("(float[1,3] x) => (float[1,1] y) { y = ReduceMean (x) }", "ReduceMean node 'y'"),
        ("(float[1,3] x) => (float[1,1] y) { y = Gemm <transB = 1> (x, x) }", "Gemm node 'y'"),
        ("(float[1,3] x) => (uint8[1,3] y) { y, s, z = DynamicQuantizeLinear (x) }", "DynamicQuantizeLinear node 'y'"),
        ("(float[1,1,4] x) => (int64[1,1,3] y) { v, y = MaxPool <kernel_shape = [2]> (x) }", "MaxPool node 'v'"),
        ("(float[4,3] x) => (float[2,6] y) <int64[2] s = {2,6}> { y = Reshape (x, s) }", "Reshape node 'y' splits"),
        (
            "(float[1,3] x) => (float[1,3] y) { r = RandomNormal <shape = [1,3]> ()  y = Add (x, r) }",
            "RandomNormal node",
        ),
        ("(float[1,3] x) => (int64[2] y) { y = Shape (x) }", "Shape node 'y'"),
        ("(float[1,3] x) => (int64 y) { s = Shape (x)  y = MatMul (s, s) }", "MatMul node 'y'"),
        ("(float[1,3] x) => (float[1,3] y) { n = Size (x)  f = Cast <to = 1> (n)  y = Div (x, f) }", "Cast node 'f'"),
        ("(float[1,3] x) => (float[1,3] y) { y = l.Plugin (x) }", "l.Plugin node 'y'"),
        (
            """(float[1,3] x) => (float[1,3,1] y) <int64[3] s = {1,1,3}> {
               r = Reshape (x, s)  y = Transpose <perm = [0,2,1]> (r) }""",
            "Reshape node 'r' leaves open",
        ),
        (
            """(float[1,3] x, bool c) => (float[1,3] y) {
                y = If (c) <then_branch = a () => (float[1,3] t) { t = Neg (x) },
               else_branch = b () => (float[1,3] u) { u = Abs (x) }> }""",
            "If node 'y'",
        ),
    ],
)
def test_what_cannot_be_proved_names_its_node(job, text, node):
    model = model_of(text)
    assert node in job.error(model, *shape_flag(model, "N"), status=3)


def test_a_later_node_decides_where_a_reshape_put_the_batch(job):
    text = """(float[1,2] x, float[1,4,2] w_a, float[1,4,4] w_b) => (float[1,1,4] y) <int64[3] s = {1,1,2}> {
        r = Reshape (x, s)  all, y = RNN <hidden_size = 4> (r, w_a, w_b) }"""
    assert signature(job.verified(model_of(text), "--input-shape", "Nx2")) == "x[N,2] -> y[1,N,4]"


def test_an_operand_that_gemm_does_not_broadcast_is_repeated(job):
    model = model_of("(float[1,3] x, float[1,2] w_a, float[2,3] w_b) => (float[1,3] y) { y = Gemm (w_a, w_b, x) }")
    assert signature(job.verified(model, "--input-shape", "N,3")) == "x[N,3] -> y[N,3]"


def test_a_gather_in_order_is_a_reshape(job):
    text = """(float[2,2] x) => (float[2,1,2] y) <int64[1] s = {-1}, int64[2,1,2] i = {0,1,2,3}> {
        f = Reshape (x, s)  y = Gather (f, i) }"""
    assert signature(job.verified(model_of(text), "--input-shape", "N,2")) == "x[N,2] -> y[N,1,2]"
    assert "Gather node" in job.error(model_of(text.replace("2,3}", "3,2}")), "--input-shape", "N,2", status=3)
    text = "(float[1,2] x) => (float[1,1,2] y) <int64[1,1,2,2] i = {0,0,0,1}> { y = GatherND (x, i) }"
    assert signature(job.verified(model_of(text), "--input-shape", "3,2")) == "x[3,2] -> y[3,1,2]"


def test_inputs_share_a_batch_on_different_axes(job):
    text = """(float[4,3] x, float[2,4,3] state) => (float[2,4,3] y, float[8,3] z) <int64[2] s = {8,3}> {
        y = Add (x, state)  z = Reshape (y, s) }"""
    result = job.verified(model_of(text), "--input-shape", "x:N,3,state:2,N,3")
    assert signature(result) == "x[N,3] state[2,N,3] -> y[2,N,3] z[2*N,3]"


def test_a_squeeze_without_axes_keeps_a_batch_of_one(job):
    model = model_of("(float[4,3,1] x) => (float[4,3] y) { y = Squeeze (x) }")
    job.verified(model, "--input-shape", "x:N,3,1")
    assert execute(job.target, {"x": np.ones((1, 3, 1), np.float32)})[0].shape == (1, 3)


def test_a_cut_can_take_another_batch(job):
    result = job.verified(
        model_of(BATCHED["heads"], 2), "--inputs", "a", "--rename", "a=in", "--input-shape", "in:3,N,4"
    )
    assert signature(result) == "in[3,N,4] -> y[N,2,3,3]"


def test_weights_stay_inputs_at_ir_3(job):
    text = """<ir_version: 3, opset_import: ["" : 7]> g (float[1,2,2] x, int64[2] s, float[1,1] c) => (float[1,5] y)
        <int64[2] s = {1,4}, float[1,1] c = {2}> { r = Reshape (x, s)  y = Concat <axis = 1> (r, c) }"""
    assert signature(job.verified(text, "--input-shape", "x:N,2,2")).endswith("-> y[N,5]")


CONVOLUTIONS = """(float[1,2,8,8] x, float[4,2,3,3] w_a, float[4,3] w_b) => (float[1,6,8,8] y, float[1,3] z)
    <float[4] k = {1,1,2,2}, int64[2] s = {1,4}, float[1,4,4,4] c> {
    c = Conv <strides = [2,2], pads = [1,1,1,1]> (x, w_a)  u = Resize (c, , k)  y = Concat <axis = 1> (u, x)
    p = GlobalAveragePool (c)  f = Reshape (p, s)  z = Gemm (f, w_b) }"""


@pytest.mark.parametrize(
    ("shape", "outputs"), [("1,2,12,6", "y[1,6,12,6] z[1,3]"), ("3,2,4,4", "y[3,6,4,4] z[3,3]"), ("N,2,H,W", "z[N,3]")]
)
def test_height_and_width_change_where_nothing_depends_on_them(job, shape, outputs):
    result = job.verified(model_of(CONVOLUTIONS), "--input-shape", shape)
    assert signature(result).startswith(f"x[{shape}]")
    assert signature(result).endswith(outputs)
    assert operators(result) == operators(model_of(CONVOLUTIONS))


@pytest.mark.parametrize(
    ("rest", "node"),
    [
        (", float[32,3] w_a) => (float[1,3] y) { f = Flatten (x)  y = Gemm (f, w_a) }", "Gemm node 'y'"),
        (", float[4,4] w_a) => (float[1,2,4,4] y) { y = Add (x, w_a) }", "Add node 'y'"),
        (") => (float[1,2,8,8] y) <int64[4] s = {1,2,8,8}> { y = Resize (x, , , s) }", "Resize node 'y'"),
        (") => (float[1,2,1,1] y) { y = AveragePool <kernel_shape = [4,4]> (x) }", "AveragePool node 'y'"),
        (") => (float[1,2,1,1] y) <int64[2] a = {2,3}> { y = ReduceSum (x, a) }", "ReduceSum node 'y'"),
        (") => (float[1,32] y) <int64[2] s = {-1,32}> { r = Reshape (x, s)  y = Softmax (r) }", "Reshape node 'r'"),
    ],
)
def test_a_height_that_is_baked_in_stays(job, rest, node):
    assert node in job.error(model_of("(float[1,2,4,4] x" + rest), "--input-shape", "x:1,2,8,4", status=3)


def test_sizes_that_a_node_cannot_take_are_refused(job):
    assert "Concat node 'y'" in job.error(model_of(CONVOLUTIONS), "--input-shape", "1,2,7,8", status=3)


def test_a_shape_follows_the_second_of_two_batches(job):
    text = """(float[1,3] x, float[2,3] z) => (float[1,3] y, float[2,3] more) {
        y = Neg (x)  s = Shape (z)  c = ConstantOfShape (s)  more = Add (z, c) }"""
    assert signature(job.verified(model_of(text), "--input-shape", "x:4,3,z:5,3")).endswith("y[4,3] more[5,3]")


def test_a_size_that_is_an_output_is_seen_after_another_axis_changed(job):
    text = """(float[2,2] x) => (int64 n, float[2,2] y) <int64 z = {0}, int64[1] flat = {4}> {
        s = Shape (x)  n = Gather (s, z)  r = Reshape (x, flat)  y = Reshape (r, s) }"""
    assert "--input-shape" in job.error(model_of(text), "--input-shape", "x:N,N", status=3)
