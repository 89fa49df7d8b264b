"""A rewrite repairs or passes on what breaks ONNX's rules and says so, and `check` reports it."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from tests.support.files import save
from tests.support.text_models import build_model

RELU = "g (float[N,4] x) => (float[N,4] y) { y = Relu (x) }"
BRANCHES = """g (bool c, float[2] x) => (float[2] y) {
    y = If (c) <then_branch = a () => (float[2] t) { u = Abs (x)  t = Neg (u) },
                else_branch = b () => (float[2] e) { e = Relu (x) }> }"""


def then_branch(model):
    return model.graph.node[0].attribute[0].g


def warnings_of(tool, model, *flags):
    return json.loads(tool(save(model, Path("in.onnx")), "out.onnx", "--report", "-", *flags).stdout)["warnings"]


@pytest.fixture
def repaired(tool):
    """Requires both commands to name the flaw, and returns a result that has none."""

    def run(model, *words):
        (warning,) = warnings_of(tool, model, "--verify", "--full-check")
        (problem,) = json.loads(tool("check", "in.onnx", "--report", "-", status=1).stdout)["problems"]
        assert [word for word in words if word not in warning or word not in problem] == [], warning
        onnx.checker.check_model("out.onnx", full_check=True)
        tool("check", "out.onnx")
        return onnx.load("out.onnx")

    return run


@pytest.mark.parametrize("lacks", ["shape", "elem_type", "type"])
def test_incomplete_output(repaired, lacks):
    model = build_model(RELU)
    output = model.graph.output[0]
    (output if lacks == "type" else output.type.tensor_type).ClearField(lacks)
    assert repaired(model, "'y'", "float[N,4]") == build_model(RELU)


def test_sequence_output_without_a_type(repaired):
    model = build_model("g (float[2] x) => (y) { y = SequenceConstruct (x, x) }")
    assert repaired(model, "'y'").graph.output[0].type.HasField("sequence_type")


def test_pins_give_the_ranks(tool):
    model = build_model("g (float[] x) => (float[] y) { y = Relu (x) }")
    assert "float[2,3]" in warnings_of(tool, model, "--input-shape", "x:2,3")[0]
    onnx.checker.check_model("out.onnx", full_check=True)


@pytest.mark.parametrize(
    ("imported", "node", "added"),
    [
        ("", "com.microsoft.Gelu (x)", ("com.microsoft", 1)),
        ("", "ai.onnx.ml.Binarizer (x)", ("ai.onnx.ml", 1)),
        ("com.microsoft", "Softmax (x)", ("", 13)),
    ],
)
def test_missing_import(repaired, imported, node, added):
    header = f'<ir_version: 10, opset_import: ["{imported}" : {1 if imported else 17}]>'
    result = repaired(build_model(f"{header} g (float[2,3,4] x) => (float[2,3,4] y) {{ y = {node} }}"), "'y'")
    assert result.opset_import[1] == helper.make_opsetid(*added)


def test_function_takes_a_missing_import_from_its_model(repaired):
    model = build_model("""<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
        g (float[2] x) => (float[2] y) { y = local.F (x) }
        <domain: "local"> F (a) => (b) { b = Relu (a) }""")
    assert list(repaired(model, "function 'F'").functions[0].opset_import) == [helper.make_opsetid("", 17)]


def test_ir3_initializer_that_is_no_input(repaired):
    model = build_model("g (float[2] x) => (float[2] y) <float[2] b = {1, 2}> { y = Add (x, b) }", 8)
    model.ir_version = 3
    assert [value.name for value in repaired(model, "'b'").graph.input] == ["x", "b"]


@pytest.mark.parametrize("graph_of", [lambda model: model.graph, then_branch], ids=["main", "branch"])
def test_nameless_graph(repaired, graph_of):
    model = build_model(BRANCHES)
    graph_of(model).ClearField("name")
    assert graph_of(repaired(model, "has no name")).name


def test_repeated_metadata_key(repaired):
    model = build_model(RELU)
    for key, value in [("a", "old"), ("b", "other"), ("a", "new")]:
        model.metadata_props.add(key=key, value=value)
    result = repaired(model, "'a'", "drops 'old'")
    assert [(entry.key, entry.value) for entry in result.metadata_props] == [("b", "other"), ("a", "new")]


def test_initializer_twice(tool, repaired):
    text = "g (float[2] x) => (float[2] y) <float[2] b = {1, 2}, float[2] b = {1, %d}> { y = Add (x, b) }"
    assert len(repaired(build_model(text % 2), "'b'").graph.initializer) == 1
    assert "'b' is defined twice" in tool(save(build_model(text % 3), Path("in.onnx")), "out.onnx", status=3).stderr


def test_two_nodes_with_one_name(repaired):
    model = build_model(BRANCHES)
    model.graph.node[0].name = "n_2"
    for node in then_branch(model).node:
        node.name = "n"
    assert [node.name for node in then_branch(repaired(model, "'n'")).node] == ["n", "n_3"]


def test_many_of_a_kind_make_one_warning(tool):
    model = build_model(
        "g (float[2] x) => (float[2] y) { " + "".join(f"[n] v{i} = Neg (x) " for i in range(9)) + "y = Abs (x) }"
    )
    (warning,) = warnings_of(tool, model)
    assert "7 more" in warning
    assert tool("check", "in.onnx", status=1).stderr.count("two nodes") == 8


BEYOND_REPAIR = {
    "input-rank": ("float[] x", "float[2] y", "y = Relu (x)", "input 'x'"),
    "output-rank": ("float[2] x, int64[N] s", "float[] y", "y = Reshape (x, s)", "output 'y'"),
    "plugin": ("float[2] x", "float[2] y", "p = Plugin_TRT (x)  y = Neg (p)", "node 'p'"),
    "untyped-plugin-output": ("float[2] x", "y", "y = Plugin_TRT (x)", "output 'y'"),
}


@pytest.mark.parametrize("kind", BEYOND_REPAIR)
def test_what_cannot_be_repaired_passes_and_the_rest_is_checked(tool, kind):
    inputs, outputs, body, words = BEYOND_REPAIR[kind]

    def beside(node):
        return build_model(f"g ({inputs}, float[3] a) => ({outputs}, float[3] b) {{ {body}  b = {node} }}")

    assert words in " ".join(warnings_of(tool, beside("Relu (a)"), "--full-check"))
    assert Path("out.onnx").read_bytes() == Path("in.onnx").read_bytes()
    assert words in tool("check", "in.onnx", status=1).stderr
    for node, flags in [("Relu (a, a)", []), ("Concat <axis = 0> (a, a)", ["--full-check"])]:
        assert "fails the ONNX check" in tool(save(beside(node), Path("in.onnx")), "out.onnx", *flags, status=3).stderr


@pytest.mark.parametrize("output", ["out.onnx", "--dry-run"])
def test_any_other_objection_is_a_warning_if_the_runtime_loads_the_model(tool, output):
    model = build_model(RELU)
    model.doc_string = "caf?"
    Path("in.onnx").write_bytes(model.SerializeToString().replace(b"caf?", b"caf\xe9"))
    assert "loads both" in tool("in.onnx", output, "--verify").stderr
    tool("in.onnx", output, "--full-check", status=3)
    tool("check", "in.onnx", status=1)


@pytest.mark.parametrize(("ir_version", "opset", "cause"), [(99, 17, "IR version 99"), (10, 99, "opset 99")])
def test_version_newer_than_the_checker(tool, ir_version, opset, cause):
    model = build_model(RELU, opset)
    model.ir_version = ir_version
    (note,) = warnings_of(tool, model, "--full-check")
    assert cause in note
    assert Path("out.onnx").read_bytes() == Path("in.onnx").read_bytes()
    assert cause in tool("check", "in.onnx").stderr


def test_newer_ir_version_is_checked_as_far_as_it_is_known(tool):
    model = build_model("g (float[2] x) => (float[2] y) { y = Relu (x, x) }")
    model.ir_version = 99
    tool(save(model, Path("in.onnx")), "out.onnx", status=3)


def test_operators_and_types_of_a_later_onnx(tool):
    model = build_model("g (float[2] x) => (float[2] y) { a = Relu (x, w)  b = Relu (a)  y = Novel (b) }", 99)
    model.ir_version = 99
    model.graph.initializer.append(TensorProto(name="w", data_type=99, dims=[2], raw_data=np.ones(2).tobytes()))
    assert "1 Novel, 2 Relu" in " ".join(warnings_of(tool, model, "-O"))
    assert Path("out.onnx").read_bytes() == Path("in.onnx").read_bytes()
    tool("check", "in.onnx")
