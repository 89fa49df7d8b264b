"""Each refusal and caveat code of the Split, input and Constant passes, with a model that earns it."""

import json
from pathlib import Path

import pytest

from tests.support.files import save
from tests.support.manual import assert_documented
from tests.support.text_models import build_model

SPLITS, INPUTS, CONSTANTS = "split-tree", "input-tree", "constants-to-initializers"


def graph(body, opset=17, ir_version=10):
    return f"""<ir_version: {ir_version}, opset_import: ["" : {opset}, "local" : 1]>
        g (float[N] x, int8[N] i, bool c) => (float[M] o0) {{ {body} }}"""


def function(signature, body, opset=17, domain="local"):
    return f'<domain: "{domain}", opset_import: ["" : {opset}, "local" : 1]> {signature} {{ {body} }}'


def sizes(values):
    return graph(f"s = Constant <value_ints = [{values}]> ()  $o*3 = Split (x, s)")


def quantized(scale, node):
    return graph(f"s = {scale}  d = DequantizeLinear (i, s)  {node}  q = QuantizeLinear (o0, s)")


BRANCH = "b () => (float[1] t) { k = Constant <value = float[1] {1}> ()  t = Neg (k) }"
REFUSALS = [
    (SPLITS, "old-opset", graph("$o*3 = Split (x)", 11)),
    (SPLITS, "old-opset", graph("$o*3 = Split (x, x)", 1)),
    (SPLITS, "invalid-sizes", sizes("1, 1")),
    (SPLITS, "invalid-sizes", sizes("1, -1, 1")),
    (SPLITS, "invalid-sizes", sizes(f"{2**62}, {2**62}, 1")),
    (SPLITS, "invalid-sizes", graph("$o*3 = Split <num_outputs = 4> (x)", 18)),
    (SPLITS, "malformed", graph("$o*3 = Split <split = [1, 1, 1]> (x)")),
    (SPLITS, "depends-on-caller", graph("o0 = local.F (x)") + function("F (a, s) => (b0)", "$b*3 = Split (a, s)")),
    (
        SPLITS,
        "depends-on-caller",
        graph("o0 = local.F (x)") + function("F <along> (a) => (b0)", "$b*3 = Split <axis: int = @along> (a)"),
    ),
    (
        SPLITS,
        "depends-on-caller",
        graph("o0 = local.F <s = [1, 1, 1]> (x)", 11)
        + function("F <s> (a) => (b0)", "$b*3 = Split <split: ints = @s> (a)", 11),
    ),
    (SPLITS, "function-opset", graph("o0 = local.F (x)") + function("F (a) => (b0)", "$b*3 = Split (a)", 13)),
    (SPLITS, "shadowed-operator", graph("$o*3 = Split (x)") + function("Shape (a) => (b)", "b = Neg (a)", domain="")),
    (INPUTS, "not-regroupable", graph("o0 = Mean (x, x, x)")),
    (INPUTS, "malformed", graph("o0 = Sum (x, , x)")),
    (CONSTANTS, "graph-output", graph("o0 = Constant <value_floats = [1.0]> ()")),
    (CONSTANTS, "old-ir-subgraph", graph(f"o0 = If (c) <then_branch = {BRANCH}, else_branch = {BRANCH}>", 8, 3)),
    (CONSTANTS, "malformed", graph("k = Constant <value_int = 1, value_float = 1.0> ()  o0 = Add (x, k)")),
]
CAVEATS = [
    (SPLITS, "float-inner-edges", quantized("ReduceMax <keepdims = 0> (x)", "$o*3 = Split (d)")),
    (SPLITS, "float-inner-edges", quantized("Constant <value_float = 0.0> ()", "$o*3 = Split (d)")),
    (INPUTS, "float-inner-edges", quantized("Constant <value_float = 0.5> ()", "o0 = Sum (d, d, d)")),
]


def run_pass(tool, name, text, status):
    source = save(build_model(text), Path("in.onnx"))
    flags = ["--only", name, "--max-outputs", 2, "--max-inputs", 2, "--skip-check", "--report", "-"]
    (row,) = json.loads(tool(source, "out.onnx", *flags, status=status, timeout=20).stdout)["passes"]
    return row


@pytest.mark.parametrize(("name", "code", "text"), REFUSALS, ids=[f"{name}/{code}" for name, code, _ in REFUSALS])
def test_refusal(tool, name, code, text):
    row = run_pass(tool, name, text, status=0 if name == CONSTANTS else 1)
    assert {entry["code"] for entry in row["declined"]} == {code}
    assert Path("out.onnx").read_bytes() == Path("in.onnx").read_bytes()
    assert_documented(name, code)


@pytest.mark.parametrize(("name", "code", "text"), CAVEATS, ids=[f"{name}/{code}" for name, code, _ in CAVEATS])
def test_caveat(tool, name, code, text):
    row = run_pass(tool, name, text, status=0)
    assert (row["applied"], [entry["code"] for entry in row["caveats"]]) == (1, [code])
    assert_documented(name, code)


def test_callers_are_followed_once_however_many_paths_there_are(tool):
    text = graph("s = Cast <to = 7> (x)  o0 = local.F40 (x, s)") + function("F0 (a, s) => (b0)", "$b*3 = Split (a, s)")
    for level in range(40):
        text += function(f"F{level + 1} (a, s) => (b)", f"t = local.F{level} (a, s)  b = local.F{level} (t, s)")
    assert run_pass(tool, SPLITS, text, status=0)["applied"] == 1
