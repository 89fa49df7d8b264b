"""Idioms become their operators, and what only looks like one stays."""

import pytest

from tests.speed.idioms import DIVISIONS, GELU, HARD_SWISHES, ODD_GELUS, RELU6, TANH_GELUS, model, norm

ROTARY = """g (float[N,2,3,4] x, float[1,1,3,2] f, float[1,1,3,2] g) => (float[N,2,3,4] y)
    <int64[1] z = {0}, int64[1] h = {2}, int64[1] e = {9}, int64[1] a = {3}> {
    t = Concat<axis = -1>(f, f)  c = Cos(t)  s = Sin(t)
    p = Slice(x, z, h, a)  q = Slice(x, h, e, a)  n = Neg(q)  r = Concat<axis = -1>(n, p)
    u = Mul(x, c)  v = Mul(r, s)  y = Add(u, v) }"""
SHUFFLE = """g (float[N,8,3,5] x) => (float[N,2,6,10] y) <int64[6] a = {0,2,2,2,3,5}, int64[4] b = {0,2,6,10}> {
    r = Reshape(x, a)  t = Transpose<perm = [@]>(r)  y = Reshape(t, b) }"""


@pytest.mark.parametrize("body", HARD_SWISHES)
@pytest.mark.parametrize(("opset", "operators"), [(12, {"HardSigmoid", "Mul"}), (14, {"HardSwish"})])
def test_hard_swish(optimize, body, opset, operators):
    assert optimize(model(body), opset=opset).operators.keys() - {"nodes"} == operators


@pytest.mark.parametrize("body", [GELU, *ODD_GELUS, *TANH_GELUS])
def test_gelu(optimize, body):
    assert optimize(model(body), opset=20).operators == {"Gelu": 1, "nodes": 1}


@pytest.mark.parametrize("division", DIVISIONS)
@pytest.mark.parametrize("square", ["Pow(d, two)", "Mul(d, d)"])
def test_norms(optimize, division, square):
    assert optimize(model(norm(18, True, division, square)), opset=18).operators.keys() == {
        "LayerNormalization",
        "nodes",
    }
    assert optimize(model(norm(23, False, division, square)), opset=23).operators["RMSNormalization"] == 1


@pytest.mark.parametrize(
    ("shape", "tail", "operator"),
    [
        ("N,4,8", "y = Identity(n)", "LayerNormalization"),
        ("N,4,8", "k = Sin(x) y = Mul(n, k)", "LayerNormalization"),
        ("8,8", "a = ReduceMax<axes = [0], keepdims = 0>(x) y = Mul(n, a)", "LayerNormalization"),
        ("N,4,T", "y = Identity(n)", "InstanceNormalization"),
    ],
)
def test_norm_without_a_stored_scale(optimize, shape, tail, operator):
    assert optimize(model(norm(17, tail=tail), shape)).operators[operator] == 1


@pytest.mark.parametrize("opset", ["13", "17", "19"])
def test_gelu_at_an_older_opset_is_still_fused(optimize, opset):
    result = optimize("g (float[N,8] x) => (float[N,8] y) { a = Gelu (x)  y = Neg (a) }", "--opset", opset, opset=20)
    assert result.in_default_session["Gelu"] == 1


def test_rotary_embedding(optimize):
    assert optimize(ROTARY, opset=23).operators["RotaryEmbedding"] == 1


@pytest.mark.parametrize("order", ["0,1,4,2,5,3", "0,3,4,1,5,2"])
def test_pixel_shuffle(optimize, order):
    assert optimize(SHUFFLE.replace("@", order)).operators == {"DepthToSpace": 1, "nodes": 1}


@pytest.mark.parametrize(
    "text",
    [
        model(RELU6 + "m = Mul(x, c) y = Div(m, three)"),
        model(HARD_SWISHES[0], outputs=", float[N,4,8] c"),
        model(GELU.replace("root2", "two")),
        model(TANH_GELUS[0].replace("three", "two")),
        model(norm(23).replace("ReduceMean(q, last)", "ReduceMean(q)")),
        model(norm(23, square="Mul(d, x)")),
        ROTARY.replace("(f, f)", "(f, g)"),
        ROTARY.replace("(n, p)", "(p, n)"),
        SHUFFLE.replace("@", "0,1,4,3,5,2"),
    ],
)
def test_lookalike_stays(optimize, text):
    assert not optimize(text, "--no-tune", opset=23).rules


def test_no_rounding_changes_before_a_step(optimize):
    result = optimize(model(RELU6 + "m = Mul(x, c) h = Div(m, six) y = Floor(h)"))
    assert (result.rules, result.codes) == (set(), {"discontinuity"})


def test_target_gets_no_operator_that_it_lacks_and_no_hard_gate(optimize, tmp_path):
    (tmp_path / "mine.toml").write_text('format = 1\noperators = [{ names = ["Gelu"], supported = false }]')
    assert optimize(model(GELU), "--target", tmp_path / "mine.toml", opset=20).codes == {"target"}
    assert not optimize(model(HARD_SWISHES[0]), "--target", tmp_path / "mine.toml").rules


@pytest.mark.parametrize(("text", "opset"), [(model(TANH_GELUS[0]), 20), (ROTARY, 23)])
def test_summary_names_the_opset_that_pays(optimize, text, opset):
    assert f"with --opset {opset}" in optimize(text).suggestions[0]
    assert optimize(text, "--opset", str(opset)).rules


@pytest.mark.parametrize("opset", [14, 17])
def test_no_slow_skip_norm_is_brought_out(optimize, opset):
    body = "z = Sin(x) w = Add(x, z) " + norm(opset, division=DIVISIONS[1]).replace("(x", "(w")
    result = optimize(model(body, "2,4,8"), opset=opset)
    assert (result.codes, result.in_default_session["SkipLayerNormalization"]) == ({"slower"}, 0)


@pytest.mark.parametrize(("second_start", "slices", "splits"), [(4, 4, 2), (5, 3, 0)])
def test_slices_that_a_runtime_makes_a_split_are_not_merged(optimize, second_start, slices, splits):
    result = optimize(f"""g (float[N,8] x) => (float[N,?] p, float[N,?] q, float[N,?] r)
        <int64[1] zero = {{0}}, int64[1] axis = {{1}}, int64[1] half = {{4}}, int64[1] end = {{8}},
         int64[1] second = {{{second_start}}}, int64[1] last = {{{second_start - 3}}}> {{
        a = Slice (x, zero, half, axis)  b = Slice (x, second, end, axis)
        c = Slice (a, zero, axis, axis)  d = Slice (a, last, end, axis)  p = Neg (b)  q = Neg (c)  r = Neg (d) }}""")
    assert (result.operators["Slice"], result.in_default_session["Split"]) == (slices, splits)
