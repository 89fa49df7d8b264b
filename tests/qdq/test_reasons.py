"""Each refusal, caveat and error of the Q/DQ passes, with a model that earns it."""

import pytest

from tests.support.files import save
from tests.support.manual import assert_documented
from tests.support.text_models import build_model

REMOVE, WEIGHTS, WRAP = "remove-qdq", "dequantize-weights", "wrap-qdq-rank"
CONSTANTS = """float s = {0.5}, float t = {0.25}, float[2] v = {1, 2}, float[3] v3 = {1, 2, 3},
    float[2,1] blocks = {1, 2}, int16 p = {0}, int16 p1 = {1}, int16[2] pv = {0, 0}, uint16 u = {0},
    uint16[2] uv = {0, 0}, int4 nibble = {0}, int8[2,2] w = {1, 2, 3, 4}, int32[2] bias = {1, 2},
    bfloat16 b = {16256}"""
FOREIGN = "other = unknown.Op (x)"


def graph(body, inputs="", x="float[2,2]", imports='"" : 21'):
    return f"""<ir_version: 10, opset_import: [{imports}, "com.microsoft" : 1, "local" : 1, "unknown" : 1]>
        g ({x} x {inputs}) => (float[2,2] y) <{CONSTANTS}> {{ {body} }}"""


def pair(first="s, p", second=None, source="x", attributes=("", ""), domain=""):
    return f"""q = {domain}QuantizeLinear {attributes[0]} ({source}, {first})
        y = {domain}DequantizeLinear {attributes[1]} (q, {second or first})"""


def in_function(body):
    constants = """v = Constant <value_floats = [1.0, 2.0]> ()  pv = Constant <value = int16[2] {0, 0}> ()
        w = Constant <value = int8[2,2] {1, 2, 3, 4}> ()"""
    header = '<domain: "local", opset_import: ["" : 21]> F <along> (x, z) => (y)'
    return graph("y = local.F <along = 0> (x, p)") + f"{header} {{ {constants}  {body} }}"


BY_CALLER = "<axis: int = @along>"
MICROSOFT_PAIR = pair(domain="com.microsoft.")
IDENTITY_FUNCTION = '<domain: "", opset_import: ["" : 21]> Identity (a) => (b) { b = Neg (a) }'
REFUSALS = [
    (REMOVE, "rescale", graph(pair("s, p", "t, p"))),
    (REMOVE, "rescale", graph(pair("s, p", "s, p1"))),
    (REMOVE, "rescale", graph(pair("s, p1", "s"))),
    (REMOVE, "rescale", graph(pair("v, pv", attributes=("<axis = 0>", "")))),
    (REMOVE, "runtime-parameters", graph(pair("s, p", "given, p"), ", float given")),
    (REMOVE, "unknown-rank", graph(FOREIGN + pair("v, pv", source="other", attributes=("<axis = -1>", "")))),
    (REMOVE, "unknown-type", in_function(pair("v, z"))),
    (REMOVE, "depends-on-caller", in_function(pair("v, pv", attributes=(BY_CALLER, BY_CALLER)))),
    (REMOVE, "cannot-clip", graph(pair("v, uv"))),
    (REMOVE, "cannot-clip", graph(pair("s, u"), ", float s")),
    (REMOVE, "cannot-clip", graph(pair("s, given"), ", uint16 given")),
    (REMOVE, "shadowed-operator", graph(pair()) + IDENTITY_FUNCTION),
    (WEIGHTS, "overridable", graph("y = DequantizeLinear (w, s)", ", int8[2,2] w")),
    (WEIGHTS, "overridable", graph("y = DequantizeLinear (w, s)", ", float s")),
    (WEIGHTS, "runtime-parameters", graph("y = DequantizeLinear (w, x)", x="float")),
    (WEIGHTS, "depends-on-caller", in_function(f"y = DequantizeLinear {BY_CALLER} (w, v)")),
    (WEIGHTS, "malformed", graph("y = DequantizeLinear (w, v3)")),
    (WEIGHTS, "malformed", graph("y = DequantizeLinear <axis = 2> (w, v)")),
    (WEIGHTS, "malformed", graph("y = DequantizeLinear <block_size = 1> (w, blocks)")),
    (WEIGHTS, "malformed", graph("y = DequantizeLinear (w, s, p)")),
    (
        WEIGHTS,
        "weight-stays",
        graph("k = DequantizeLinear (i, s)  c = DequantizeLinear (bias, s)  y = Gemm (x, k, c)", ", int8[2,2] i"),
    ),
    (WRAP, "blocked", graph("y = DequantizeLinear <block_size = 2> (w, blocks)")),
    (WRAP, "scalar", graph(pair(), x="float")),
    (WRAP, "high-rank", graph(pair(), x="float[1,1,1,2,2]")),
    (WRAP, "unknown-rank", graph(FOREIGN + pair(source="other"))),
    (WRAP, "unknown-type", graph(FOREIGN + "y = QuantizeLinear (x, s, other)")),
    (WRAP, "no-kernel", graph("y = QuantizeLinear (x, s, nibble)")),
    (WRAP, "no-kernel", graph("y = DequantizeLinear (x, s)", x="float8e4m3fn[2,2]")),
    (WRAP, "no-kernel", graph("y = DequantizeLinear (x, s)", x="uint2[2,2]", imports='"" : 25')),
    (WRAP, "malformed", graph("y = DequantizeLinear (w, v)", imports='"" : 11')),
    (WRAP, "depends-on-caller", in_function(f"y = DequantizeLinear {BY_CALLER} (w, v)")),
    (WRAP, "missing-opset", graph(MICROSOFT_PAIR, imports='"ai.onnx.ml" : 1')),
]
CLIP_ERRORS = {
    "graph input": graph(pair(), ", int16 p"),
    "not a constant": graph("a = Abs (s)" + pair("a, p")),
    "varies along an axis": graph(pair("v, pv")),
    "takes no bfloat16": graph(pair("b, p", domain="com.microsoft."), x="bfloat16[2,2]", imports='"" : 12'),
}


@pytest.mark.parametrize(("name", "code", "text"), REFUSALS, ids=[f"{name}/{code}" for name, code, _ in REFUSALS])
def test_refusal(rewrite, tmp_path, name, code, text):
    row = rewrite(build_model(text), name, "--skip-check")
    assert {entry["code"] for entry in row["declined"]} == {code}
    assert (tmp_path / "out.onnx").read_bytes() == (tmp_path / "in.onnx").read_bytes()
    assert_documented(name, code)


@pytest.mark.parametrize("cause", CLIP_ERRORS)
def test_a_clip_that_cannot_be_right_names_the_pair(tool, tmp_path, cause):
    source = save(build_model(CLIP_ERRORS[cause]), tmp_path / "in.onnx")
    message = tool(source, tmp_path / "out.onnx", "--qdq-clip", "inputs", status=3).stderr
    assert "'q' and 'y'" in message
    assert cause in message


def test_the_summary_tells_of_the_loss_and_of_dropped_saturation(tool, tmp_path):
    source = save(build_model(graph(pair("s, u"))), tmp_path / "in.onnx")
    done = tool(source, "--dry-run", "--qdq-clip", "none")
    assert "lossy" in done.stdout
    assert "saturation-dropped" in done.stdout
    assert "warning" in done.stderr
    assert_documented(REMOVE, "saturation-dropped")
