"""Each operator that converts is valid in float16 and runs in a default session, in a branch too."""

import numpy as np
import onnx
import pytest

from tests.support.runtime import default_session
from tests.support.text_models import build_model

UNARY = """Abs Atan Cos Elu Erf GlobalAveragePool GlobalMaxPool HardSigmoid Hardmax Identity LeakyRelu Neg ReduceL1
    ReduceMax ReduceMean ReduceMin ReduceSum Relu Selu Shrink Sigmoid Sign Sin Softmax Softsign Tanh Transpose"""
BINARY = "Add MatMul Max Mean Min Mul PRelu Sub Sum"
CALLS = {f"{op} (h)": 9 for op in UNARY.split()} | {f"{op} (h, k)": 9 for op in BINARY.split()}
CALLS |= {
    "AveragePool <kernel_shape = [2, 2]> (h)": 9,
    "BatchNormalization (h, p_c, p_c, p_c, p_c)": 9,
    "Clip (h)": 9,
    "Concat <axis = 0> (h, k)": 9,
    "ConvTranspose (h, k)": 9,
    "Div (h, p_c)": 9,
    "MaxPool <kernel_shape = [2, 2]> (h)": 9,
    "ThresholdedRelu (h)": 10,
    "CumSum (h, one)": 14,
    "Resize (h, scales, scales)": 11,
    "ScatterElements (h, places, k)": 11,
    "SpaceToDepth <blocksize = 2> (h)": 9,
    "Tile (h, twice)": 9,
    'Einsum <equation = "abcd,abde->abce"> (h, k)': 12,
    "Pow (p_c, one)": 12,
    "HardSwish (h)": 14,
    "Trilu (h)": 14,
    "LayerNormalization (h, p_c)": 17,
    "Mish (h)": 18,
    "Gelu (h)": 20,
    "Attention (h, k, k)": 23,
    "RMSNormalization (h, p_c)": 23,
    "Swish (h)": 24,
}


def model_of(calls, opset):
    nodes = "".join(f"a{i} = {call}  b{i} = Reshape (a{i}, flat)  " for i, call in enumerate(calls))
    names = ", ".join(f"b{i}" for i in range(len(calls)))
    return build_model(
        f"""m (float[2,2,2,2] x, bool c, float[2,2,1,1] w_a, float[2,2,2,2] k, float[2] p_c) => (float[?] y)
        <int64[1] flat = {{-1}}, int64 one = {{1}}, float[4] scales = {{1, 1, 2, 2}}, int64[4] twice = {{$2*4}},
         int64[2,2,2,2] places = {{$1*8, $0*8}}> {{
        h = Conv (x, w_a)
        y = If (c) <then_branch = t () => (float[?] u) {{ {nodes} u = Concat <axis = 0> ({names}) }},
                    else_branch = e () => (float[?] v) {{ v = Reshape (h, flat) }}> }}""",
        opset,
    )


@pytest.mark.both_runtimes
@pytest.mark.parametrize("opset", [11, 13, 17, 19, 21, 24])
def test_operators_convert_and_run(convert, opset):
    model = model_of([call for call, first in CALLS.items() if first <= opset], opset)
    onnx.checker.check_model(model, full_check=True)
    rng = np.random.default_rng(0)
    feeds = {name: rng.standard_normal((2, 2, 2, 2), np.float32) for name in "xk"} | {"c": np.array(True)}

    result = convert(model)

    assert set(result.kept.values()) <= {"control-flow", "only-adds-casts"}
    want, got = (default_session(path).run(None, feeds)[0] for path in (result.source, result.path))
    np.testing.assert_allclose(got, want, atol=0.02, rtol=0.01)


def test_no_cast_stands_before_a_spelled_out_layer_norm(convert):
    """ONNX Runtime's optimizer would fuse it into the norm, and then not load the model."""
    text = """g (float[2,8] x, float[8,8] w_a, float[8] p_s, float[8] w_b) => (float[2,8] y)
        <float two = {2}, float e = {1e-5}> {
        t = MatMul (x, w_a)  h = Relu (t)  u = ReduceMean <axes = [-1]> (h)  d = Sub (h, u)  q = Pow (d, two)
        m = ReduceMean <axes = [-1]> (q)  v = Add (m, e)  r = Sqrt (v)  n = Div (d, r)
        s = Mul (n, p_s)  y = Add (s, w_b) }"""
    result = convert(build_model(text))
    assert (result.kept["h"], result.converted("MatMul")) == ("runtime-optimizer", 1)
