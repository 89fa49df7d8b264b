"""Each faster form gives the same results, and is chosen only where it is safe and pays."""

import pytest

from tests.speed.idioms import DIVISIONS, GELU, ODD_GELUS, model, norm

CONV = """g (float[N,32,T] x, float[32,32,3] w_k, float[32] w_b) => (float[N,32,?] y) {
    c = Conv<pads = [2, 1], strides = [2], dilations = [1], kernel_shape = [3]>(x, w_k, w_b)  y = Relu(c) }"""
DEPTHWISE = (
    "g (float[N,16,T] x, float[16,1,7] w_k) => (float[N,16,?] y) { y = Conv<group = 16, pads = [6, 0]>(x, w_k) }"
)
GATE = """g (float[N,4,4,8] x, float[N,1,1,8] g, float[8] w_s, float[8] w_b) => (float[N,4,4,8] y) {
    a = Mul(x, g)  b = Mul(w_s, a)  c = Add(b, w_b)  y = Add(c, x) }"""
ATTENTION = """g (float[N,4,4] x, float[4,4] w_q, float[4,4] w_v, bool[4,4] keep) => (float[N,4,4] y)
    <float zero = {0}, float low = {@}> { q = MatMul(x, w_q)  v = MatMul(x, w_v)
    s = MatMul(q, q)  m = Where(keep, zero, low)  a = Add(s, m)  p = Softmax(a)
    n = IsNaN(p)  w = Where(n, zero, p)  y = MatMul(w, v) }"""
TWO_MASKS = ATTENTION.replace("@", "-3e38").replace("a = Add(s, m)", "b = Add(s, m) a = Add(b, m)")
RESIZE = """g (float[N,2,3,4] x) => (float[N,2,?,?] y) <int64[2] size = {6, 12}> {
    s = Shape<end = 2>(x)  t = Concat<axis = 0>(s, size)  y = Resize<mode = "linear">(x, , , t) }"""
EXPAND = """g (float[3,2,4] x, float[1,4,5] k) => (float[3,2,5] y) <int64[3] s = {3,4,5}> {
    e = Expand(k, s)  y = MatMul(x, e) }"""
HEADS = """g (float[N,2,6,4] h, float[N,6,8] x, float[8,8] w_o, float[8] p_s, float[8] w_b) => (float[N,6,8] y)
    <int64[3] s = {0,6,-1}> { t = Transpose<perm = [0,2,1,3]>(h)  r = Reshape(t, s)  m = MatMul(r, w_o)
    a = Add(m, x)  y = LayerNormalization(a, p_s, w_b) }"""


def tiles(order, axis=1):
    cuts = " ".join(f"$t{column}_*4 = Split<axis = 2>(c{column})" for column in range(4))
    parts = ", ".join(f"t{column}_{row}" for column, row in order)
    return f"""g (float[N,3,8,16] x) => (float[?,?,?,?] y) {{
        $c*4 = Split<axis = 3>(x)  {cuts}  y = Concat<axis = {axis}>({parts}) }}"""


BY_COLUMN = [(column, row) for column in range(4) for row in range(4)]
BY_ROW = [(column, row) for row, column in BY_COLUMN]
FIRES = [
    ("conv-1d-to-2d", CONV),
    ("conv-1d-to-2d", CONV.replace("pads = [2, 1]", 'auto_pad = "SAME_UPPER"').replace("Relu", "Abs")),
    ("conv-1d-to-2d", DEPTHWISE),
    ("multiply-small-factors-first", GATE),
    ("merge-scaled-residual", GATE),
    ("drop-nan-guard", ATTENTION.replace("@", "-3.4028234e38")),
    ("lift-tiny-probabilities", ATTENTION.replace("@", "-100")),
    ("resize-by-scales", RESIZE),
    ("drop-expand-before-matmul", EXPAND),
    ("leave-batch-size-open", HEADS),
    *(("tiles-to-transpose", tiles(order, axis)) for order in (BY_COLUMN, BY_ROW) for axis in (0, 1, 3)),
]
STAYS = {
    "odd-channels": CONV.replace("32", "36"),
    "pointwise": CONV.replace("32,3]", "32,1]").replace("[3]", "[1]").replace("[2, 1]", "[0, 0]"),
    "full-factors": GATE.replace("N,1,1,8", "N,4,4,8"),
    "infinite-mask": ATTENTION.replace("@", "-inf"),
    "two-masks-overflow": TWO_MASKS,
    "overflow-scaled-back": TWO_MASKS.replace("a = Add(b, m)", "c = Add(b, m) a = Div(c, low)"),
    "outer-product": "g (float[2,8,1] a, float[2,1,8] b, float[1] k) => (float[2,8,8] y) {m = Mul(a, b) y = Mul(m, k)}",
    "callers-mask": ATTENTION.replace("@", "-1").replace("Add(s, m)", "Add(s, x)"),
    "normalized-queries": ATTENTION.replace("@", "-1").replace(
        "s = MatMul(q, q)", "l = ReduceL2<axes = [2]>(q) u = Div(q, l) s = MatMul(u, q)"
    ),
    "queries-of-another-source": ATTENTION.replace("@", "-1").replace(
        "q = MatMul(x, w_q)", "e = Exp(x) q = MatMul(e, w_q)"
    ),
    "short-depthwise": DEPTHWISE.replace("1,7", "1,5"),
    "little-work": CONV.replace("32", "16"),
    "fractional-scale": RESIZE.replace("6, 12", "7, 12"),
    "needed-expand": EXPAND.replace("3,2,4", "1,2,4"),
    "tiles-out-of-order": tiles([*BY_COLUMN[:-2], *BY_COLUMN[:-3:-1]]),
    "gelu-as-exported": model(GELU),
}


@pytest.mark.parametrize(("rule", "text"), FIRES, ids=[rule for rule, _ in FIRES])
def test_rule_fires(optimize, rule, text):
    assert rule in optimize(text).rules


@pytest.mark.parametrize("text", STAYS.values(), ids=STAYS)
def test_rule_stays_away(optimize, text):
    assert not optimize(text).rules


@pytest.mark.parametrize("body", ODD_GELUS)
def test_runtime_fuses_a_respelled_gelu(optimize, body):
    assert optimize(model(body)).in_default_session["Gelu"] == 1


@pytest.mark.parametrize("division", DIVISIONS[1:])
def test_runtime_fuses_a_respelled_norm(optimize, division):
    assert optimize(model(norm(13, True, division)), opset=13).in_default_session["LayerNormalization"] == 1
    assert optimize(model(norm(17, False, division))).in_default_session["SimplifiedLayerNormalization"] == 1


def test_runtime_keeps_the_faster_layer_norm(optimize):
    assert optimize(HEADS, "--no-tune").in_default_session["SkipLayerNormalization"] == 1
    assert optimize(HEADS).in_default_session["LayerNormalization"] == 1


@pytest.mark.parametrize("flags", [("--target", "webnn"), ("--clamp-masks",)])
def test_model_for_other_kernels_is_not_tuned(optimize, flags):
    assert not optimize(RESIZE, *flags).rules


def test_pass_runs_alone(optimize):
    assert optimize(CONV, "--only", "tune").rules
