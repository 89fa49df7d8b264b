"""Models around one idiom, in its several spellings."""

NUMBERS = {"zero": 0, "half": 0.5, "one": 1, "two": 2, "three": 3, "six": 6, "sixth": 1 / 6, "eps": 1e-5}
NUMBERS |= {"root2": 2**0.5, "inverse": 0.5**0.5, "slope": 0.7978845608, "cubic": 0.044715, "minus_half": -0.5}


def model(body, shape="N,4,8", outputs=""):
    stored = ", ".join(f"float {name} = {{{number}}}" for name, number in NUMBERS.items())
    inputs = f"float[{shape}] x, float[8] w_scale, float[8] w_bias"
    return f"g ({inputs}) => (float[{shape}] y{outputs}) <{stored}, int64[1] last = {{-1}}> {{ {body} }}"


RELU6 = "a = Add(x, three) c = Clip(a, zero, six) "
HARD_SWISHES = [
    RELU6 + "m = Mul(x, c) y = Div(m, six)",
    RELU6 + "d = Div(c, six) y = Mul(d, x)",
    RELU6 + "m = Mul(x, sixth) y = Mul(c, m)",
]
GELU = "a = Div(x, root2) e = Erf(a) b = Add(e, one) m = Mul(x, b) y = Mul(m, half)"
ODD_GELUS = [
    "a = Mul(x, inverse) e = Erf(a) b = Add(one, e) m = Mul(x, b) y = Mul(m, half)",
    "a = Div(x, root2) e = Erf(a) b = Add(e, one) m = Mul(half, b) y = Mul(x, m)",
    "a = Div(x, root2) e = Erf(a) b = Add(e, one) m = Mul(x, b) y = Div(m, two)",
]
TANH_GATE = " a = Mul(s, slope) t = Tanh(a) b = Add(t, one) m = Mul(x, half) y = Mul(m, b)"
TANH_GELUS = [
    "p = Pow(x, three) k = Mul(p, cubic) s = Add(x, k)" + TANH_GATE,
    "p = Mul(x, x) k = Mul(p, cubic) l = Add(k, one) s = Mul(x, l)" + TANH_GATE,
]
DIVISIONS = [
    "r = Sqrt(v) n = Div(d, r)",
    "r = Sqrt(v) i = Reciprocal(r) n = Mul(d, i)",
    "i = Pow(v, minus_half) n = Mul(i, d)",
]
AFFINE = "s = Mul(n, w_scale) y = Add(w_bias, s)"


def mean(name, of, opset):
    return f"{name} = ReduceMean({of}, last)" if opset >= 18 else f"{name} = ReduceMean<axes = [-1]>({of})"


def norm(opset, centered=True, division=DIVISIONS[0], square="Pow(d, two)", tail=AFFINE):
    start = f"{mean('u', 'x', opset)} d = Sub(x, u)" if centered else "d = Neg(x)"
    return f"{start} q = {square} {mean('m', 'q', opset)} v = Add(m, eps) {division} {tail}"
