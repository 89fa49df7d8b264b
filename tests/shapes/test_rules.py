"""What is known about `t` in small graphs. Each claim is also held against the runtime."""

import numpy as np
import pytest
from onnx import helper

from tests.support.claims import assert_sound, stated_shape
from tests.support.graphs import required_inputs
from tests.support.runtime import execute
from tests.support.text_models import build_model

HEADER = '<ir_version: 10, opset_import: ["" : 18, "com.microsoft" : 1, "local" : 1]>'
CONSTANTS = """<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] last = {-1},
    int64[1] open = {9223372036854775807}, int64 first = {0}, int64 three = {3}, bool yes = {1}>"""
SIZES = [{"N": 1, "H": 8, "W": 5, "S": 4}, {"N": 3, "H": 13, "W": 16, "S": 9}]
IMAGE = "float[N,4,H,W] x"
PADDED = """<domain: "local", opset_import: ["" : 18]> Padded <by : tensor = int64[4] {0, 1, 0, 1}> (a, fill) => (b) {
    p = Constant <value : tensor = @by> ()  b = Pad (a, p, fill) }"""
LOOP = """Loop (three, yes, x) <body = b (int64 i, bool c, float[] s) => (bool d, float[] n{}) {{
    d = Identity (c)  {} }}>"""

CASES = {
    "strided-convs-stay-short": (
        IMAGE + ", float[4,4,3,3] w_k",
        "u = Conv <strides = [2,2], pads = [1,1,1,1]> (x, w_k)  t = Conv <strides = [2,1], pads = [1,1,1,1]> (u, w_k)",
        ["N", 4, "(H + 3)//4", "(W + 1)//2"],
    ),
    "flatten": (IMAGE, "t = Flatten <axis = 2> (x)", ["4*N", "H*W"]),
    "reshape-copies-and-infers": (
        IMAGE,
        "s = Concat <axis = 0> (zero, two, last)  t = Reshape (x, s)",
        ["N", 2, "2*H*W"],
    ),
    "reshape-through-int32-arithmetic": (
        IMAGE,
        "s = Shape (x)  c = Cast <to = 6> (s)  h = Gather (c, two)  d = Add (h, h)  w = Cast <to = 7> (d)"
        "  r = Concat <axis = 0> (last, w)  t = Reshape (x, r)",
        ["2*N*W", "2*H"],
    ),
    "reshape-to-another-inputs-size-which-may-be-zero": (
        "float[4,36] x, float[S] z",
        "s = Shape (z)  r = Concat <axis = 0> (s, last)  t = Reshape (x, r)",
        [None, None],
    ),
    "expand-as-torch-exports-it": (
        "float[1,W] x, float[N] z",
        "n = Shape (z)  s = Concat <axis = 0> (n, last)  e = Equal (s, last)  r = Where (e, one, s)  t = Expand (x, r)",
        ["N", "W"],
    ),
    "slice-is-clamped": ("float[H] x", "t = Slice (x, one, open)", ["max(H - 1, 0)"]),
    "positions-cut-to-length": (
        "float[S] x, float[64] w_p",
        "n = Shape (x)  p = Slice (w_p, zero, n)  t = Add (x, p)",
        ["S"],
    ),
    "range": ("float[S] x", "n = Size (x)  t = Range (first, n, three)", ["(S + 2)//3"]),
    "resize-to-a-shape": (
        IMAGE + ", float[N,4,S,S] z",
        's = Shape (z)  r = Resize (x, "", "", s)  t = Add (r, z)',
        [None, 4, "S", "S"],
    ),
    "data-dependent": ("float[S] x", "t = NonZero (x)", [1, None]),
    "if-keeps-what-both-branches-have": (
        "float[N,W] x, bool c",
        "t = If (c) <then_branch = a () => (float[] p) { p = Concat <axis = 1> (x, x) },"
        " else_branch = b () => (float[] q) { q = Relu (x) }>",
        ["N", None],
    ),
    "loop-that-grows": ("float[N,W] x", "t = " + LOOP.format("", "n = Concat <axis = 1> (s, s)"), ["N", None]),
    "loop-that-swaps": (
        "float[N,W,2] x",
        "t = " + LOOP.format("", "n = Transpose <perm = [1,0,2]> (s)"),
        [None, None, 2],
    ),
    "loop-that-adds-axes": ("float[N] x", "t = " + LOOP.format("", "n = Unsqueeze (s, zero)"), None),
    "loop-stacks": (
        "float[N,W] x",
        "e, t = " + LOOP.format(", float[] o", "n = Relu (s)  o = Neg (s)"),
        [3, "N", "W"],
    ),
    "loop-that-may-not-run": (
        "float[N,2] x, float[S] z",
        """k = Size (z)  m = Mod (k, three)  t = Loop (m, yes) <body = b (int64 i, bool c) => (bool d, float[] o) {
            d = Identity (c)  o = Neg (x) }>""",
        [None, None, 2],
    ),
    "stft-is-one-sided-by-default": (
        "float[1,32,1] x",
        'n = Constant <value_int = 8> ()  t = STFT (x, three, "", n)',
        [1, 9, None, 2],
    ),
    "prelu-broadcasts-both-ways": ("float[N,1] x, float[W] z", "t = PRelu (x, z)", ["N", "W"]),
    "scan": (
        "float[N] z, float[W,S] x",
        "e, t = Scan (z, x) <num_scan_inputs = 1, scan_input_axes = [1],"
        " body = b (float[] s, float[] v) => (float[] n, float[] o) { n = Relu (s)  o = Neg (v) }>",
        ["S", "W"],
    ),
    "function-with-a-default": ("float[N,W] x", "t = local.Padded (x)", ["N", "W + 2"]),
    "function-called-twice": (
        "float[N,W] x",
        "u = local.Padded (x)  t = local.Padded <by = int64[4] {1,0,0,0}> (u)",
        ["N + 1", "W + 2"],
    ),
    "microsoft-qdq": (
        "float[N,W] x, float p_s",
        "q = com.microsoft.QuantizeLinear (x, p_s)  d = com.microsoft.DequantizeLinear (q, p_s)"
        "  t = com.microsoft.Gelu (d)",
        ["N", "W"],
    ),
    "microsoft-attention": (
        "float[N,S,8] x, float[8,24] w_a, float[24] w_b, float[8] w_g",
        "a = com.microsoft.Attention <num_heads = 2> (x, w_a, w_b)"
        "  n = com.microsoft.SkipLayerNormalization (a, x, w_g)"
        "  m = com.microsoft.MultiHeadAttention <num_heads = 2> (n, x, x)"
        "  t = com.microsoft.FusedMatMul <transA = 1> (m, x)",
        ["N", 8, 8],
    ),
    "runtime-operator-in-the-default-domain": (
        "float[N,8] x, float[8] w_g",
        "t = SimplifiedLayerNormalization (x, w_g)",
        ["N", 8],
    ),
}


def model_of(inputs, nodes):
    return build_model(f"{HEADER} g ({inputs}) => (int64 y) {CONSTANTS} {{ {nodes}  y = Size (t) }} {PADDED}")


def feeds_for(model, sizes):
    return {
        value.name: np.ones(
            [sizes.get(dim.dim_param, dim.dim_value) for dim in value.type.tensor_type.shape.dim],
            helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
        )
        for value in required_inputs(model)
    }


@pytest.mark.parametrize("name", CASES)
def test_what_is_known(rewrite, name):
    inputs, nodes, expected = CASES[name]
    model = model_of(inputs, nodes)

    inferred = rewrite(model, "--only", "infer-shapes", "--full-check")

    assert stated_shape(inferred, "t") == expected
    for sizes in SIZES:
        feeds = feeds_for(model, sizes)
        assert execute(inferred.SerializeToString(), feeds) == [assert_sound(model, inferred, feeds)["y"]]
