"""The check's verdict is what the browser does, for graphs of a kind that the survey's probes do not have."""

import json

import onnx
import pytest

from tests.browser.outcomes import run_on_cpu
from tests.support.text_models import build_model
from tests.survey.outcomes import outcome_of, verdict_of

HEADER = '<ir_version: 10, opset_import: ["" : 17, "local" : 1]>\n'


def split(count, kind="float"):
    outputs = ", ".join(f"{kind}[2] y{i}" for i in range(count))
    return f"g ({kind}[{2 * count}] x) => ({outputs}) {{ $y*{count} = Split (x) }}"


def many(op, count):
    return f"g ({', '.join(f'float[3] x{i}' for i in range(count))}) => (float[?] y) {{ y = {op} ($x*{count}) }}"


def einsum(count):
    return many(f'Einsum <equation = "{",".join("i" * count)}->i">', count)


def in_function(body):
    return f"""{HEADER}g (float[8] x) => (float[?] y) {{ y = local.F (x) }}
        <domain: "local", opset_import: ["" : 17]> F (a) => (b) {{ {body} }}"""


RUNS = {
    "split-7": split(7),
    "concat-40": many("Concat <axis = 0>", 40),
    "einsum-7": einsum(7),
    "identity-and-dropout": """g (float[3] x) => (float[3] y)
        { a = Neg (x)  b = Identity (a)  c = Dropout (b)  y = Exp (c) }""",
    "constant-subgraph": """g (float[3] x, float[3] w_a) => (float[3] y)
        { s = Sum (w_a, w_a)  r = Sign (s)  y = Add (x, r) }""",
    "static-shape-arithmetic": """g (float[2, 3] x) => (float[?, ?] y) <int64[2] order = {1, 0}>
        { s = Shape (x)  t = Gather (s, order)  r = Reshape (x, t)  y = Neg (r) }""",
    "function": in_function("n = Neg (a)  b = Exp (n)"),
}
FALLS_BACK = {"split-9-int64": split(9, "int64"), "sum-in-function": in_function("n = Neg (a)  b = Sum (a, n, a)")}
FAILS = {
    "split-8": split(8),
    "split-8-in-function": in_function("$p*8 = Split (a)  b = Concat <axis = 0> ($p*-8)"),
    "einsum-8": einsum(8),
    "add-double": "g (double[2] x) => (double[2] y) { y = Add (x, x) }",
}
CASES = {
    name: (verdict, text)
    for verdict, group in {"runs": RUNS, "falls-back": FALLS_BACK, "fails": FAILS}.items()
    for name, text in group.items()
}


def test_custom_operator_does_not_load(tool, browser, tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(build_model(HEADER + "g (float[2] x) => (float[2] y) { y = local.Unknown (x) }"), path)
    assert "custom-operator" in tool("check", path, "--target", "webgpu", status=1).stdout
    assert all("not a registered" in run.error for run in browser.runs(path, {}))


@pytest.mark.parametrize("name", CASES)
def test_check_agrees_with_the_browser(tool, browser, name, tmp_path):
    verdict, text = CASES[name]
    path = tmp_path / "model.onnx"
    onnx.save(build_model(text), path)
    feeds, wanted = run_on_cpu(path)

    done = tool("check", path, "--target", "webgpu", "--report", "-", status=int(verdict == "fails"))

    assert json.loads(done.stdout)["target"]["verdict"] == verdict
    assert verdict_of([outcome_of(run, wanted) for run in browser.runs(path, feeds)]) == verdict
