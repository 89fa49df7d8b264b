"""Each conversion keeps the results, and what cannot be expressed is refused by name."""

import numpy as np
import onnx
import pytest

from tests.support.graphs import op_counts
from tests.support.runtime import execute
from tests.support.text_models import build_model

X = "float[N,4,5,6] x"


def graph(body, constants="", inputs=X, output="float[?,?,?,?] y"):
    return f"g ({inputs}) => ({output}) {f'<{constants}>' if constants else ''} {{ {body} }}"


def resize(attributes, operands, constants, inputs=X):
    return graph(f"y = Resize <{attributes}> ({operands})", constants, inputs)


FLOOR = 'coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"'
QKV = "float[N,2,3,4] q, float[N,2,3,4] k, float[N,2,3,4] v"
GRID = f"{X}, float[N,3,3,2] g"
SPLIT = "g (float[2,N] x) => (float[2,?] a, float[2,?] b) { a, b = Split <axis = -1, num_outputs = 2> (x) }"

# The opset of the text, the opsets to go to, and the text.
MOVES = {
    "clip": (7, [11, 27], graph("y = Clip <max = 1.0> (x)")),
    "clip-down": (13, [7], graph('y = Clip (x, "", h)', "float h = {1}")),
    "clip-variable": (13, [9], graph("y = Clip (x, l, h)", "float h = {1}", f"{X}, float l")),
    "pad": (7, [13, 19], graph("y = Pad <pads = [0,0,1,0,0,0,0,2], value = 1.5> (x)")),
    "pad-axes": (19, [17, 7], graph("y = Pad (x, p, v, a)", "int64[2] p = {1,2}, float v = {3}, int64[1] a = {-2}")),
    "pad-axes-variable": (18, [13], graph('p = Shape <end = 2> (x)  y = Pad (x, p, "", a)', "int64[1] a = {3}")),
    "slice": (9, [13], graph("y = Slice <starts = [1], ends = [-1], axes = [2]> (x)")),
    "slice-down": (
        13,
        [10, 7],
        graph("y = Slice (x, s, e, a)", "int32[1] s = {1}, int32[1] e = {3}, int32[1] a = {-1}"),
    ),
    "top-k": (9, [13], graph("y, i = TopK <k = 2> (x)")),
    "top-k-down": (24, [9], graph("y, i = TopK <axis = -2, largest = 1> (x, k)", "int64[1] k = {2}")),
    "softmax": (11, [13], graph("s = Softmax (x)  h = Hardmax <axis = -2> (s)  y = LogSoftmax <axis = 3> (h)")),
    "softmax-down": (13, [9], graph("s = Softmax (x)  h = Hardmax <axis = 1> (s)  y = LogSoftmax <axis = -2> (h)")),
    "reduce": (11, [18], graph("s = ReduceSum <axes = [-1]> (x)  y = ReduceMean <axes = [1]> (s)")),
    "reduce-down": (
        18,
        [13, 7],
        graph("s = ReduceSum (x, a)  y = ReduceMax <noop_with_empty_axes = 1> (s)", "int64[1] a = {-1}"),
    ),
    "squeeze-down": (21, [7], graph("u = Unsqueeze (x, a)  y = Squeeze (u, a)", "int64[2] a = {-1,1}")),
    "split-uneven": (18, [13], SPLIT),
    "split-static": (18, [11], SPLIT.replace("N", "5")),
    "shape": (19, [13], graph("y = Shape <start = -3, end = -1> (x)", output="int64[2] y")),
    "allowzero": (
        18,
        [13],
        graph("s = Shape (z)  y = Reshape <allowzero = 1> (x, s)", "", "float[N,M] x, float[M,N] z", "float[?,?] y"),
    ),
    "upsample": (7, [9, 13], graph("y = Upsample <scales = [1.0,1.0,1.5,2.0]> (x)")),
    "resize-both-ways": (10, [13], resize('mode = "nearest"', "x, s", "float[4] s = {1,1,0.7,1.7}")),
    "resize-variable": (10, [19], graph("s = Abs (c)  y = Resize (x, s)", "float[4] c = {1,1,1.7,0.7}")),
    "resize-down": (19, [11, 7], resize(FLOOR, 'x, "", s', "float[4] s = {1,1,2,1.5}")),
    "resize-sizes-down": (13, [10], resize(FLOOR, 'x, "", "", s', "int64[4] s = {1,4,10,9}", "float[1,4,5,6] x")),
    "resize-axes": (18, [13], resize('mode = "linear", axes = [3,2]', 'x, "", "", s', "int64[2] s = {9,7}")),
    "resize-axes-scales": (18, [13], resize("axes = [3,2]", 'x, "", s', "float[2] s = {2,3}")),
    "roi-align": (10, [16], graph("y = RoiAlign (x, r, b)", "float[1,4] r = {0.5,1,4,3}, int64[1] b = {0}")),
    "grid-sample": (16, [20], graph('y = GridSample <mode = "bicubic"> (x, g)', "", GRID)),
    "grid-sample-down": (22, [19, 16], graph('y = GridSample <mode = "linear"> (x, g)', "", GRID)),
    "dft": (17, [20], graph("y = DFT (x)", "", "float[N,4,5,1] x")),
    "dft-down": (20, [17], graph("y = DFT (x)", "", "float[N,4,5,1] x")),
    "dropout": (7, [13], graph("y, m = Dropout <ratio = 0.2> (x)")),
    "dropout-down": (13, [7], graph("y = Dropout <seed = 1> (x, r, t)", "float r = {0.2}, bool t = {0}")),
    "scatter": (9, [13], graph("y = Scatter (x, i, u)", "int64[1,1,1,1] i = {1}, float[1,1,1,1] u = {7}")),
    "trilu": (14, [11], graph("u = Trilu (x, k)  y = Trilu <upper = 0> (u)", "int64 k = {-2}")),
    "gemm": (13, [7], graph("y = Gemm (x, w_a)", "", "float[N,3] x, float[3,2] w_a", "float[N,2] y")),
    "pow": (15, [11], graph("y = Pow (x, e)", "int64 e = {3}")),
    "fill": (13, [8], graph("s = Shape (x)  y = ConstantOfShape <value = float[1] {2}> (s)")),
    "sum": (13, [7], graph("y = Sum (x, w_a, x)", "", f"{X}, float[6] w_a")),
    "constants": (13, [7], graph("s = Constant <value_ints = [0,2,2,-1]> ()  y = Reshape (x, s)")),
    "activations": (24, [13], graph("a = Swish (x)  b = Mish (a)  c = HardSwish (b)  y = Gelu (c)")),
    "rms-norm": (23, [17, 11], graph("y = RMSNormalization (x, p_s)", "", f"{X}, float[6] p_s")),
    "group-norm": (
        21,
        [18, 13],
        graph("y = GroupNormalization <num_groups = 2> (x, p_s, w_b)", "", f"{X}, float[4] p_s, float[4] w_b"),
    ),
    "attention": (23, [25, 17, 13], graph("y = Attention <is_causal = 1> (q, k, v)", "", QKV)),
    "attention-mask": (24, [23, 13], graph("y = Attention (q, k, v, m)", "", f"{QKV}, float[N,1,3,3] m")),
    "quantize": (
        21,
        [10],
        graph("q = QuantizeLinear <output_dtype = 3> (x, s)  y = DequantizeLinear (q, s)", "float s = {0.1}"),
    ),
    "pool": (
        10,
        [22],
        graph(
            "y = AveragePool <kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1], "
            "ceil_mode = 1, count_include_pad = 1> (x)"
        ),
    ),
    "pool-down": (
        22,
        [17],
        graph("y = MaxPool <kernel_shape = [2,2], strides = [2,2], pads = [1,1,1,1], ceil_mode = 1> (x)"),
    ),
}

# The opset of the text, the one to go to, the nearest that works, and the text.
REFUSALS = {
    "missing": (20, 13, 16, graph("y = GridSample (x, g)", "", GRID)),
    "mode": (19, 13, 19, graph('y = Pad <mode = "wrap"> (x, p)', "int64[8] p = {0,0,1,0,0,0,0,2}")),
    "type": (14, 9, 12, graph("y = Max (x, x)", "", "int64[2] x", "int64[2] y")),
    "lost-type": (9, 13, 12, graph("y = Erf (x)", "", "int64[2] x", "int64[2] y")),
    "variable": (13, 11, 13, graph("y = ReduceSum (x, a)", "", f"{X}, int64[1] a")),
    "default": (13, 11, 13, graph("y = ReduceSum (x, a)", "int64[1] a = {1}", f"{X}, int64[1] a")),
    "attribute": (19, 13, 18, resize('mode = "linear", antialias = 1', 'x, "", s', "float[4] s = {1,1,0.5,0.5}")),
    "coordinates": (13, 9, 11, resize('mode = "linear"', 'x, "", s', "float[4] s = {1,1,2,2}")),
    "per-channel": (13, 10, 13, graph("y = DequantizeLinear (q, s)", "float[2] s = {1,2}", "int8[1,2,1,1] q")),
    "namesake": (13, 21, 19, graph("y = Gelu (x)")),
}


@pytest.mark.parametrize(("name", "goal"), [(name, goal) for name, case in MOVES.items() for goal in case[1]])
def test_results_stay(move, name, goal):
    start, _, text = MOVES[name]
    assert move(text, start, "--opset", goal).opset_import[0].version == goal


@pytest.mark.parametrize("name", REFUSALS)
def test_refusal_names_the_node_and_the_nearest_opset(move, name):
    start, goal, nearest, text = REFUSALS[name]
    message = move.refusal(text, start, "--opset", goal)
    assert f"'y' cannot go to opset {goal}" in message
    assert f"The nearest opset that works is {nearest}" in message
    move.run(text, start, "--opset", nearest, *(["--skip-check"] if name == "namesake" else []))


def test_a_size_of_zero_stays_zero_without_allowzero(move):
    empty = {"x": np.zeros((0, 3), np.float32), "z": np.zeros((3, 0), np.float32)}
    move(MOVES["allowzero"][2], 18, "--opset", 13, feeds=empty)


def test_an_upsample_with_variable_scales_stays_one_node(move):
    model = move(graph("s = Abs (c)  y = Upsample (x, s)", "float[4] c = {1,1,1.7,2}"), 9, "--opset", 13)
    assert op_counts(model)["Resize"] == 1


def test_the_scales_of_a_group_norm_are_repeated_for_its_channels(move):
    text = graph("y = GroupNormalization <num_groups = 2> (x, p_s, w_b)", "", f"{X}, float[2] p_s, float[2] w_b")
    move(text, 18, "--opset", 21)


def test_broadcasting_from_before_opset_7(move):
    move.run(graph("y = Add <broadcast = 1, axis = 1> (x, b)", "float[4] b = {1,2,3,4}"), 6, "--opset", 13)
    (y,) = execute(move.target, {"x": np.zeros((1, 4, 5, 6), np.float32)})
    assert y[0, :, 0, 0].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(("op", "function"), [("Expm1", np.expm1), ("Log1p", np.log1p)])
def test_functions_of_opset_29_keep_small_values(move, op, function):
    x = np.array([0, 1e-20, -1e-8, 1e-4, -0.4, 0.6, 50, np.inf], np.float32)
    move.run(graph(f"y = {op} (x)", "", "float[8] x", "float[8] y"), 29, "--opset", 13)
    np.testing.assert_allclose(execute(move.target, {"x": x})[0], function(x), rtol=2e-6)


def test_a_gemm_of_opset_29_on_a_batch(move):
    body = "y = Gemm <transA = 1, transB = 1, alpha = 2.0, beta = 3.0> (x, b, c)"
    move.run(graph(body, "float[1,2] b = {1,2}, float c = {1}", "float[2,2,3] x", "float[2,3,1] y"), 29, "--opset", 13)
    x = np.arange(12, dtype=np.float32).reshape(2, 2, 3)
    assert execute(move.target, {"x": x})[0].tolist() == (2 * x.swapaxes(1, 2) @ [[1], [2]] + 3).tolist()


def test_training_steps_are_not_left_behind(move, tool):
    model = build_model(graph("y = Relu (x)"), 13)
    model.training_info.add()
    onnx.save(model, move.source)
    assert "training steps" in tool(move.source, move.target, "--opset", 14, status=3).stderr


def test_a_kernel_that_the_runtime_lacks_is_an_error_and_no_silent_skip(move):
    text = graph("y = Clip (x, l)", "double l = {0}", "double[2] x", "double[2] y")
    assert "would not load in ONNX Runtime" in move.refusal(text, 13, "--opset", 10)
    move.run(text, 13, "--opset", 10, "--skip-check")
    assert onnx.load(move.target).opset_import[0].version == 10


def test_an_opset_beyond_the_runtime_is_written_with_a_warning(move):
    assert "newer than this ONNX Runtime" in move.run(graph("y = Relu (x)"), 13, "--opset", 29).stderr
    assert onnx.load(move.target).opset_import[0].version == 29


def test_the_report_names_the_rules_and_verify_passes(move):
    move(MOVES["softmax"][2], 11, "--opset", 13, "--verify")
    summary = move.run(MOVES["softmax"][2], 11, "--opset", 13, "--explain").stdout
    assert "opset-softmax" in summary
    assert "went from opset 11 to 13" in summary


@pytest.mark.parametrize("value", ["6", "99", "new"])
def test_an_opset_out_of_range_is_a_usage_error(move, value):
    assert "--opset" in move.run(graph("y = Relu (x)"), 13, "--opset", value, status=2).stderr


def test_quantizing_by_a_float16_scale_keeps_dividing_in_float(move):
    text = """g (float[512] x) => (int16[512] y) <float step = {0.0013}, int16 z = {0}> {
        h = Cast <to = 10> (x)  s = Cast <to = 10> (step)  y = QuantizeLinear (h, s, z) }"""
    quantize = move(text, 21, "--opset", "23").graph.node[-1]
    assert {each.name: each.i for each in quantize.attribute}["precision"] == onnx.TensorProto.FLOAT
