"""Models that ONNX Runtime loads though the ONNX checker rejects them."""

import json
import random
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support.files import assert_computes_layers, layers, save
from tests.support.graphs import all_nodes, widest
from tests.support.runtime import assert_identical, execute
from tests.support.text_models import build_model

X = np.linspace(-1, 2, 8, dtype=np.float32)


@pytest.mark.parametrize(
    ("opset", "node"),
    [
        (17, "SimplifiedLayerNormalization <axis = -1> (x, w_scale)"),
        (13, "LayerNormalization <axis = -1> (x, w_scale)"),
    ],
)
def test_runtime_operator_in_the_default_domain(tool, opset, node):
    text = f"""g (bool c, float[8] x, float[8] w_scale) => (float[8] y) <int64[8] s = {{$1*8}}> {{
        n = {node}
        y = If (c) <then_branch = a () => (float[8] t) {{ $o*8 = Split (n, s)  t = Concat <axis = 0> ($o*-8) }},
                    else_branch = b () => (float[8] e) {{ e = {node} }}> }}"""
    source = save(build_model(text, opset), Path("in.onnx"))
    tool("check", source)
    tool(source, "out.onnx", "--full-check")
    result = onnx.load("out.onnx")
    assert widest(result, ["Split"], "output") <= 6
    assert {each.domain for each in [*result.opset_import, *all_nodes(result)]} == {""}
    for feeds in ({"c": np.array(c), "x": X} for c in (True, False)):
        assert_identical(execute(source, feeds), execute("out.onnx", feeds))


@pytest.mark.parametrize("operator", ["ATen", "ConstantFill"])
def test_the_checker_prints_nothing_about_experimental_operators(tool, operator):
    source = save(build_model(f"g (float[2] x) => (float[2] y) {{ y = {operator} (x) }}", 8), Path("in.onnx"))
    done = tool(source, "-", "-q", text=False)
    assert (done.stdout, done.stderr) == (source.read_bytes(), b"")


@pytest.mark.parametrize("where", ["import", "nodes", "both"])
def test_default_domain_spelled_ai_onnx(tool, where):
    model = layers()
    for each in [*(model.opset_import if where != "nodes" else []), *(model.graph.node if where != "import" else [])]:
        each.domain = "ai.onnx"
    source = save(model, Path("in.onnx"))
    assert tool(source, "-", "--no-split-tree", text=False).stdout == source.read_bytes()
    tool(source, "out.onnx", "--full-check")
    result = onnx.load("out.onnx")
    assert widest(result, ["Split"], "output") <= 6
    assert result.opset_import == model.opset_import
    feeds = {"x": np.resize(X, 40)}
    assert_identical(execute(layers().SerializeToString(), feeds), execute("out.onnx", feeds))


@pytest.mark.parametrize("seed", range(3))
def test_unsorted_nodes_are_sorted(tool, seed):
    model = layers()
    model.graph.node.sort(key=lambda _, rng=random.Random(seed): rng.random())  # noqa: B008
    source = save(model, Path("in.onnx"))
    assert "topological order" in tool("check", source, status=1).stderr
    report = json.loads(tool(source, "out.onnx", "--report", "-").stdout)
    assert "out of order" in report["warnings"][0]
    assert_computes_layers("out.onnx")


def test_sorting_follows_what_a_branch_reads(tool):
    model = build_model("""g (bool c, float[8] x) => (float[8] y) {
        y = If (c) <then_branch = a () => (float[8] t) { t = Neg (u)  u = Abs (late) },
                    else_branch = b () => (float[8] e) { e = Neg (x) }>
        late = Add (x, x) }""")
    tool(save(model, Path("in.onnx")), "out.onnx")
    onnx.checker.check_model("out.onnx", full_check=True)
    assert_identical(execute("out.onnx", {"c": np.array(True), "x": X}), [-abs(2 * X)])


def test_wrong_value_info_is_not_trusted(tool):
    model = build_model("g (float[N] x) => (float[M] o6) <float[7] r> { r = Relu (x)  $o*7 = Split (r) }")
    tool(save(model, Path("in.onnx")), "out.onnx")
    result = onnx.load("out.onnx")
    del result.graph.value_info[:]
    assert execute(result.SerializeToString(), {"x": np.arange(14, dtype=np.float32)})[0].tolist() == [12, 13]


@pytest.mark.parametrize(("name", "newline"), [("in.onnxtxt", "\r\n"), ("in.onnxtxt", "\r"), ("IN.ONNXTXT", "\n")])
def test_text_as_other_systems_save_it(tool, name, newline):
    lines = ["# A comment", '<ir_version: 10, opset_import: ["" : 17]>', "g (float x) => (float y) { y = Neg (x) }"]
    Path(name).write_bytes(newline.join(lines).encode())
    tool(name, "out.onnx")
    assert [node.op_type for node in onnx.load("out.onnx").graph.node] == ["Neg"]
