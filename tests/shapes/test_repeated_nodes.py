"""Inference is remembered. Nodes that only look alike must not share an answer."""

import pytest

from tests.support.claims import stated_shape
from tests.support.text_models import build_model

INPUTS = "float[N,4] x, float[M,4] z, float[1,1,4,4] image"
CONSTANTS = """int64[1] zero = {0}, int64[1] one = {1}, float[4] double = {1, 1, 2, 2}, float[4] triple = {1, 1, 3, 3},
    float start = {0}, float near = {3}, float far = {5}, float step = {1}"""
PAIRS = {
    "symbols": ("Softmax (x)", ["N", 4], "Softmax (z)", ["M", 4]),
    "equal symbols": ("Gemm <transB = 1> (x, x)", ["N", "N"], "Gemm <transB = 1> (z, x)", ["M", "N"]),
    "attributes": ("Transpose <perm = [0, 1]> (x)", ["N", 4], "Transpose <perm = [1, 0]> (x)", [4, "N"]),
    "integers": ("Unsqueeze (x, zero)", [1, "N", 4], "Unsqueeze (x, one)", ["N", 1, 4]),
    "scales": ('Resize (image, "", double)', [1, 1, 8, 8], 'Resize (image, "", triple)', [1, 1, 12, 12]),
    "single floats": ("Range (start, near, step)", [3], "Range (start, far, step)", [5]),
}


@pytest.mark.parametrize("name", PAIRS)
def test_nodes_that_differ_in_one_thing(rewrite, name):
    first, first_shape, second, second_shape = PAIRS[name]
    model = build_model(f"""g ({INPUTS}) => (int64 y) <{CONSTANTS}> {{
        a = {first}  b = {second}  m = Size (a)  n = Size (b)  y = Add (m, n) }}""")
    inferred = rewrite(model, "--infer-shapes")
    assert (stated_shape(inferred, "a"), stated_shape(inferred, "b")) == (first_shape, second_shape)
