"""Models that go wrong if everything becomes float16. ONNX Runtime's CPU provider widens float16 and hides that, so
they run in ONNX's reference evaluator, which does not."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper
from onnx.reference import ReferenceEvaluator

from tests.support.graphs import all_nodes
from tests.support.runtime import default_session
from tests.support.text_models import build_model

CONSTANTS = """float zero = {0}, float one = {1}, float two = {2}, float three = {3}, float minus_half = {-0.5},
    float eps = {1e-12}, float lowest = {-3.4028234e38}, float minus_1e9 = {-1e9}, float plus_1e9 = {1e9},
    float huge = {1e6}, float tiny = {1e-9}, float half = {0.5}, float down = {-100}, int64[1] last = {-1},
        int64 i0 = {0},
    int64 i1 = {1}, float[4] g = {1, 2, 1, 2},
        int64[2] rows = {2, 4},
    float[4,4] k_huge = {1e6, 1e6, 1e6, 1e6, 1e6, $3*11}, float[4,4] k_tiny = {1e-9, 2e-9, $0*13, 3e-9},
        float[4,4] k_eye = {1, $0*4, 1, $0*4, 1, $0*4, 1},
    float[2,4] k_causal = {0, 0, -1e9, -1e9, -1e9, -1e9, -1e9, -1e9}"""
LARGE = [[800, -3, 2, 1], [1, 2, 3, 4]]
FLAT = [[0, 0, 0, 0], [1, 2, 3, 4]]
SMALL = [[1, -2, 0.5, 1], [1, 2, 3, -1]]
CENTER = "m = ReduceMean <axes = [-1]> (x)  d = Sub (x, m)"
VARIANCE = "v = ReduceMean <axes = [-1]> (p)  e = Add (v, eps)"
LENGTH = "s = Shape (long)  l = Gather (s, i0)  f = Cast <to = 1> (l)"
SCORES = "h = MatMul (x, k_eye)"
DROPPED = "f = Cast <to = 1> (keep)  i = Sub (one, f)"
FLAGS = "b = Cast <to = 9> (keep)"

# Each makes `n` from `x`, and a MatMul that has to convert follows.
CASES = {
    "layer-norm": (LARGE, f"{CENTER}  p = Pow (d, two)  {VARIANCE}  r = Sqrt (e)  n = Div (d, r)"),
    "layer-norm-of-a-flat-row": (FLAT, f"{CENTER}  p = Mul (d, d)  {VARIANCE}  r = Sqrt (e)  n = Div (d, r)"),
    "layer-norm-of-tensorflow": (
        [[800, -3, 2, 1], [0.25] * 4],
        f"""{CENTER}  p = Mul (d, d)  {VARIANCE}  r = Sqrt (e)  i = Reciprocal (r)  j = Mul (i, g)
        a = Mul (x, j)  b = Mul (m, j)  c = Sub (g, b)  n = Add (a, c)""",
    ),
    "variance-as-a-difference": (
        LARGE,
        f"""{CENTER}  p = Mul (x, x)  v = ReduceMean <axes = [-1]> (p)  mm = Mul (m, m)  u = Sub (v, mm)
        r = Sqrt (u)  n = Div (d, r)""",
    ),
    "rms-norm": (LARGE, f"p = Pow (x, two)  {VARIANCE}  r = Sqrt (e)  i = Div (one, r)  n = Mul (x, i)"),
    "rms-norm-by-a-power": (LARGE, f"p = Pow (x, two)  {VARIANCE}  i = Pow (e, minus_half)  n = Mul (x, i)"),
    "l2-norm": (FLAT, "r = ReduceL2 <axes = [-1]> (x)  c = Clip (r, eps)  w = Expand (c, rows)  n = Div (x, w)"),
    "l2-norm-by-a-sum": (
        LARGE,
        """p = Mul (x, x)  v = ReduceSum (p, last)  r = Sqrt (v)  e = Max (r, eps)  n = Div (x, e)""",
    ),
    "sum-of-squares": (LARGE, "v = ReduceSumSquare <axes = [-1]> (x)  r = Sqrt (v)  n = Div (x, r)"),
    "gram-matrix": (
        LARGE,
        """t = Transpose (x)  p = MatMul (x, t)  v = ReduceMax <axes = [-1]> (p)  r = Sqrt (v)  n = Div (x, r)""",
    ),
    "deviation": (LARGE, f"{CENTER}  p = Mul (d, d)  v = ReduceMean <axes = [-1]> (p)  r = Sqrt (v)  n = Add (x, r)"),
    "cube": (LARGE, "p = Pow (x, three)  a = Abs (p)  n = Log (a)"),
    "softmax-by-hand": ([[20, 19, 2, 1], [1, 2, 3, 4]], "e = Exp (x)  s = ReduceSum (e, last)  n = Div (e, s)"),
    "softplus-by-hand": ([[20, 19, 2, 1], [1, 2, 3, 4]], "e = Exp (x)  s = Add (e, one)  n = Log (s)"),
    "log-of-a-softmax": ([[30, 0, 2, 1], [1, 2, 3, 4]], "s = Softmax (x)  t = Identity (s)  n = Log (t)"),
    "log-with-an-epsilon": (FLAT, "r = Relu (x)  e = Add (r, eps)  n = Log (e)"),
    "huge-then-tiny": (SMALL, "a = Mul (x, huge)  r = Relu (a)  n = Div (r, huge)"),
    "tiny-then-huge": (SMALL, "a = Mul (x, tiny)  r = Relu (a)  n = Mul (r, plus_1e9)"),
    "huge-weight": (SMALL, "a = MatMul (x, k_huge)  r = Relu (a)  n = Div (r, huge)"),
    "vanishing-weight": (SMALL, "a = MatMul (x, k_tiny)  r = Relu (a)  n = Div (r, tiny)"),
    "long-sum": (SMALL, "r = Abs (long)  t = ReduceSum (r)  u = Log (t)  n = Add (x, u)"),
    "mean-by-a-length": (SMALL, f"{LENGTH}  t = ReduceSum (long)  u = Div (t, f)  n = Add (x, u)"),
    "running-sum": (SMALL, "c = CumSum (long, i0)  t = ReduceMax (c)  u = Log (t)  n = Add (x, u)"),
    "length-stays-exact": (
        SMALL,
        f"""{LENGTH}  h = Mul (f, half)  c = Floor (h)  r = Sub (h, c)  t = Mul (x, r)  n = Tanh (t)""",
    ),
    "range-of-floats": (
        SMALL,
        f"""{LENGTH}  e = Add (f, two)  r = Range (zero, e, one)  t = ReduceMax (r)  u = Sub (f, t)
        v = Mul (x, u)  n = Tanh (v)""",
    ),
    "rotary-angles": (
        SMALL,
        """f = Cast <to = 1> (place)  v = Unsqueeze (f, last)  t = Unsqueeze (g, front)  a = MatMul (v, t)
        c = Cos (a)  n = Mul (x, c)""",
    ),
    "angle-from-a-float-input": ([[999.3, 500.1, 3, 2]] * 2, "a = Mul (x, g)  b = Add (a, half)  n = Sin (b)"),
    "fraction-of-a-coordinate": ([[999.3, 1500.4, 3, 2]] * 2, "a = Add (x, g)  f = Floor (a)  n = Sub (a, f)"),
    "mask-by-a-product": (SMALL, f"{SCORES}  {DROPPED}  m = Mul (i, lowest)  a = Add (h, m)  n = Softmax (a)"),
    "mask-over-low-scores": (
        [[-40] * 4] * 2,
        f"""{SCORES}  {DROPPED}  m = Mul (i, lowest)  a = Add (h, m)  n = Softmax (a)""",
    ),
    "mask-taken-off": (SMALL, f"{SCORES}  {DROPPED}  m = Mul (i, plus_1e9)  a = Sub (h, m)  n = Softmax (a)"),
    "mask-by-where": (SMALL, f"{SCORES}  {FLAGS}  a = Where (b, h, lowest)  n = Softmax (a)"),
    "mask-folded": (SMALL, f"{SCORES}  a = Add (h, k_causal)  n = Softmax (a)"),
    "mask-filled": (
        SMALL,
        f"""{SCORES}  {DROPPED}  s = Shape (x)  c = ConstantOfShape <value = float[1] {{-3.4028234e38}}> (s)
        m = Mul (c, i)  a = Add (h, m)  n = Softmax (a)""",
    ),
    "masks-summed": (
        SMALL,
        f"""{SCORES}  {DROPPED}  m = Mul (i, minus_1e9)  c = Add (h, k_causal)  a = Add (c, m)  n = Softmax (a)""",
    ),
    "mask-from-the-caller": (SMALL, f"{SCORES}  a = Add (h, bias)  n = Softmax (a)"),
    "scaled-scores-are-no-mask": (SMALL, "a = Mul (x, huge)  n = Softmax (a)"),
    "marker-for-a-maximum": (
        SMALL,
        f"""{FLAGS}  a = Where (b, x, minus_1e9)  t = ReduceMax <axes = [-1]> (a)  n0 = Div (t, plus_1e9)
        n = Add (x, n0)""",
    ),
}
CLAMPED_MASKS = [name for name in CASES if name.startswith("mask-") and name != "mask-from-the-caller"]
OTHER_FEEDS = {
    "long": np.full(2049, 40, np.float32),
    "keep": np.array([[1, 1, 0, 1], [0, 0, 0, 0]]),
    "place": np.array([4099, 30001]),
    "bias": np.array([[0, 0, 0, -3.4e38], [-3.4e38] * 4], np.float32),
}


def model_of(body):
    model = build_model(f"""m (float[2,4] x, float[L] long, int64[2,4] keep, int64[2] place, float[2,4] bias,
        float[4,4] w_a)
        => (float[2,4] y) <{CONSTANTS}, int64[1] front = {{0}}> {{ {body}  [layer] y = MatMul (n, w_a) }}""")
    read = {name for node in model.graph.node for name in node.input}
    unread = [tensor for tensor in model.graph.initializer if tensor.name not in read]
    for tensor in unread:
        model.graph.initializer.remove(tensor)
    return model


def all_in_float16(model):
    halved = onnx.ModelProto.FromString(model.SerializeToString())
    attributes = [attribute for node in all_nodes(halved) for attribute in node.attribute]
    for tensor in [*halved.graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == TensorProto.FLOAT:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == TensorProto.FLOAT:
            attribute.i = TensorProto.FLOAT16
    return halved


def evaluate(model, feeds):
    return ReferenceEvaluator(model).run(None, feeds)[0].astype(np.float32)


def is_close(got, want):
    return bool(np.abs(got - want).max() <= 0.01 * np.abs(want).max())


@pytest.mark.both_runtimes
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", CASES)
def test_result_holds_in_real_float16(convert, name):
    x, body = CASES[name]
    model, feeds = model_of(body), {"x": np.array(x, np.float32), **OTHER_FEEDS}
    want = evaluate(model, feeds)
    halved = {key: value.astype(np.float16) if value.dtype == np.float32 else value for key, value in feeds.items()}
    assert np.isfinite(want).all()
    assert not is_close(evaluate(all_in_float16(model), halved), want), "this case proves nothing"

    for flags in ([], ["-O"]):
        result = convert(model, *flags)
        assert is_close(evaluate(result.model, feeds), want)
        # In float, a finite mask does not absorb the scores of the second row, which is all masked.
        rows = 1 if name in CLAMPED_MASKS else 2
        assert is_close(default_session(result.path).run(None, feeds)[0][:rows], want[:rows])
        assert flags or "layer" not in result.kept  # -O folds a constant factor into its weight
        if name in CLAMPED_MASKS:
            assert result.converted("Softmax") == 1


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_infinite_mask_stays_infinite(convert):
    model = model_of(f"{SCORES}  {FLAGS}  a = Where (b, h, down)  n = Softmax (a)")
    down = next(tensor for tensor in model.graph.initializer if tensor.name == "down")
    down.float_data[0] = -np.inf
    feeds = {"x": np.array(SMALL, np.float32), **OTHER_FEEDS, "keep": np.array([[1, 1, 0, 1], [0, 0, 0, 1]])}
    result = convert(model)
    assert result.kept == {}
    assert is_close(evaluate(result.model, feeds), evaluate(model, feeds))


def test_mask_that_is_made_in_float_is_never_cast(convert):
    x, body = CASES["mask-by-a-product"]
    model, feeds = model_of(body), {"x": np.array(x, np.float32), **OTHER_FEEDS}
    result = convert(model, "--keep-float", "m")
    assert (result.kept["a"], result.kept["n"]) == ("overflow", "overflow")
    assert is_close(evaluate(result.model, feeds), evaluate(model, feeds))


def test_sampling_grid_keeps_its_digits(convert):
    model = build_model("""m (float[1,1,2,3000] x, float[1,1,4,2] base, float[1,1,4,2] shift, float[1,1,1,1] p_a)
        => (float[1,1,1,4] y) {
        c = Conv (x, p_a)  grid = Add (base, shift)  y = GridSample (c, grid) }""")
    rng = np.random.default_rng(0)
    feeds = {"x": rng.random((1, 1, 2, 3000), np.float32)}
    feeds |= {name: rng.random((1, 1, 4, 2), np.float32) / 2 for name in ("base", "shift")}
    result = convert(model)
    assert result.kept == {"grid": "precision", "y": "unsupported-operator"}
    assert is_close(evaluate(result.model, feeds), evaluate(model, feeds))


def test_loop_counts_beyond_2048(convert):
    model = build_model("""m () => (float y) <float zero = {0}, float one = {1}, float end = {2051}, bool go = {1},
        int64 n = {3000}> {
        y = Loop (n, go, zero) <body = b (int64 i, bool c, float s) => (bool d, float t) { t = Add (s, one)
        d = Less (t, end) }> }""")
    assert evaluate(convert(model).model, {}) == 2051
