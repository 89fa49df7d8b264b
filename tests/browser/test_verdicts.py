"""The check's verdict is what the browser does: the worse of its two builds."""

import json

import onnx
import pytest

from tests.browser.chromium import BUILDS
from tests.browser.outcomes import fault_in, run_on_cpu
from tests.support.text_models import build_model


def unary(op, kind="float", result=None):
    return f"g ({kind}[2, 3] x) => ({result or kind}[?, ?] y) {{ y = {op} (x) }}"


def binary(op, kind="float", result=None):
    return f"g ({kind}[2, 3] a, {kind}[2, 3] b) => ({result or kind}[?, ?] y) {{ y = {op} (a, b) }}"


def on_image(body, constants=""):
    return f"g (float[1, 2, 5, 5] x, float[2, 2, 3, 3] w_k) => (float[?, ?, ?, ?] y) {constants} {{ {body} }}"


def on_volume(body):
    return f"g (float[1, 2, 3, 3, 3] x, float[2, 2, 2, 2, 2] w_k) => (float[?, ?, ?, ?, ?] y) {{ {body} }}"


def split(sizes, kind="float"):
    outputs = ", ".join(f"{kind}[{size}] y{i}" for i, size in enumerate(sizes))
    constant = f"<int64[{len(sizes)}] sizes = {{{', '.join(map(str, sizes))}}}>"
    return f"g ({kind}[{sum(sizes)}] x) => ({outputs}) {constant} {{ $y*{len(sizes)} = Split (x, sizes) }}"


def many(op, count):
    return f"g ({', '.join(f'float[3] x{i}' for i in range(count))}) => (float[?] y) {{ y = {op} ($x*{count}) }}"


def einsum(count):
    return many(f'Einsum <equation = "{",".join("i" * count)}->i">', count)


def lstm(bias):
    return f"""g (float[2, 1, 1] x, float[1, 4, 1] w_k, float[1, 4, 1] w_r, float[1, 8] w_b, float[1, 1, 1] h)
        => (float[2, 1, 1, 1] y, float[1, 1, 1] last, float[1, 1, 1] cell)
        {{ y, last, cell = LSTM <hidden_size = 1> (x, w_k, w_r, {bias}, , h, h) }}"""


def at_opset(opset, text):
    return f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>\n{text}'


def in_function(body):
    return at_opset(
        17,
        f"""g (float[8] x) => (float[?] y) {{ y = local.F (x) }}
        <domain: "local", opset_import: ["" : 17]> F (a) => (b) {{ {body} }}""",
    )


def quantized(body, kind):
    constants = f"<float s = {{0.1}}, {kind} z = {{0}}, {kind}[3] w = {{1, 2, 3}}>"
    return at_opset(21, f"g (float[3] x) => (float[3] y) {constants} {{ {body} }}")


DEQUANTIZED_WEIGHT = "d = DequantizeLinear (w, s, z)  y = Mul (x, d)"

RUNS = {
    "relu": unary("Relu"),
    "softmax": unary("Softmax"),
    "add-int32": binary("Add", "int32"),
    "less": binary("Less", result="bool"),
    "cast-to-int32": unary("Cast <to = 6>", result="int32"),
    "conv": on_image("y = Conv <kernel_shape = [3, 3]> (x, w_k)"),
    "conv-transpose-without-attributes": on_image("y = ConvTranspose (x, w_k)"),
    "max-pool": on_image("y = MaxPool <kernel_shape = [2, 2]> (x)"),
    "resize": on_image('y = Resize <mode = "linear"> (x, , s)', "<float[4] s = {1, 1, 2, 2}>"),
    "split-7": split([2] * 7),
    "concat-40": many("Concat <axis = 0>", 40),
    "einsum-7": einsum(7),
    "gather-with-int64-indices": "g (float[5, 2] x, int64[3] i) => (float[3, 2] y) { y = Gather (x, i) }",
    "identity-and-dropout": """g (float[3] x) => (float[3] y)
        { a = Neg (x)  b = Identity (a)  c = Dropout (b)  y = Exp (c) }""",
    "constant-subgraph": """g (float[3] x, float[3] w_a) => (float[3] y)
        { s = Sum (w_a, w_a)  r = Sign (s)  y = Add (x, r) }""",
    "static-shape-arithmetic": """g (float[2, 3] x) => (float[?, ?] y) <int64[2] order = {1, 0}>
        { s = Shape (x)  t = Gather (s, order)  r = Reshape (x, t)  y = Neg (r) }""",
    "function": in_function("n = Neg (a)  b = Exp (n)"),
    "int8-weight": quantized(DEQUANTIZED_WEIGHT, "int8"),
}
FALLS_BACK = {
    "sum": many("Sum", 3),
    "mean": many("Mean", 3),
    "max": binary("Max"),
    "lstm-with-8-operands": lstm(""),
    "round": unary("Round"),
    "add-int64": binary("Add", "int64"),
    "cast-to-int64": unary("Cast <to = 7>", result="int64"),
    "reduce-sum-int64": unary("ReduceSum", "int64"),
    "reduce-sum-int32": unary("ReduceSum", "int32"),
    "split-9-int64": split([2] * 9, "int64"),
    "conv-at-opset-22": at_opset(22, on_image("y = Conv (x, w_k)")),
    "clip-at-opset-10": at_opset(10, unary("Clip <max = 2.0>")),
    "sum-in-function": in_function("n = Neg (a)  b = Sum (a, n, a)"),
    "quantize": quantized("q = QuantizeLinear (x, s, z)  y = DequantizeLinear (q, s, z)", "int8"),
    "int16-weight": quantized(DEQUANTIZED_WEIGHT, "int16"),
}
FAILS = {
    "split-8": split([2] * 8),
    "split-8-int32": split([2] * 8, "int32"),
    "split-8-in-function": in_function("$p*8 = Split (a)  b = Concat <axis = 0> ($p*-8)"),
    "split-with-an-empty-part": split([2, 0, 2]),
    "conv-without-attributes": on_image("y = Conv (x, w_k)"),
    "resize-with-antialias": at_opset(
        18, on_image('y = Resize <mode = "linear", antialias = 1> (x, , s)', "<float[4] s = {1, 1, 0.6, 0.6}>")
    ),
    "conv-transpose-3d": on_volume("y = ConvTranspose (x, w_k)"),
    "max-pool-3d": on_volume("y = MaxPool <kernel_shape = [2, 2, 2]> (x)"),
    "average-pool-3d": on_volume("y = AveragePool <kernel_shape = [2, 2, 2]> (x)"),
    "lstm-with-9-operands": lstm("w_b"),
    "einsum-8": einsum(8),
    "add-double": binary("Add", "double"),
    # Last, since JSEP needs a new page after it.
    "pool-with-ceil-mode": on_image("y = MaxPool <kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1> (x)"),
}
CASES = {
    name: (verdict, text)
    for verdict, group in {"runs": RUNS, "falls-back": FALLS_BACK, "fails": FAILS}.items()
    for name, text in group.items()
}


def verdict_of_browser(browser, path):
    feeds, wanted = run_on_cpu(path)
    if any(fault_in(browser, build, path, feeds, wanted) for build in BUILDS):
        return "fails"
    placements = {browser.place(build, [path.read_bytes()])[0] for build in BUILDS}
    assert placements <= {"gpu", "cpu"}
    return "falls-back" if "cpu" in placements else "runs"


def test_custom_operator_does_not_load(tool, browser, tmp_path):
    model = build_model(at_opset(17, unary("local.Unknown")))
    onnx.save(model, tmp_path / "model.onnx")
    assert "custom-operator" in tool("check", tmp_path / "model.onnx", "--target", "webgpu", status=1).stdout
    assert all("not a registered" in browser.place(build, [model.SerializeToString()])[0] for build in BUILDS)


@pytest.mark.parametrize("name", CASES)
def test_check_agrees_with_the_browser(tool, browser, name, tmp_path):
    verdict, text = CASES[name]
    path = tmp_path / "model.onnx"
    onnx.save(build_model(text), path)

    done = tool("check", path, "--target", "webgpu", "--report", "-", status=int(verdict == "fails"))

    assert json.loads(done.stdout)["target"]["verdict"] == verdict
    assert verdict_of_browser(browser, path) == verdict
