"""--inputs, --outputs, --add-output, --rename, --input-value, --freeze-defaults and --metadata."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.interface.signatures import operators, signature
from tests.support.runtime import execute
from tests.support.text_models import build_model

CHAIN = """g (float[N,4] x, float[N,2] z, float[4,6] w_a, float[6,2] w_b) => (float[N,2] y)
    <float[N,6] a, float[N,2] c> {
    a = MatMul (x, w_a)  b = Tanh (a)  c = MatMul (b, w_b)  y = Add (c, z) }"""
BRANCHES = """g (float[N,4] x, int64 rate) => (float[N,4] y) <int64 high = {16000}> {
    c = Equal (rate, high)  r = Relu (x)
    y = If (c) <then_branch = a () => (float[N,4] t) { s = Sin (r)  t = Add (s, x) },
                else_branch = b () => (float[N,4] u) { u = Neg (x) }> }"""
DEFAULTS = """<ir_version: {}, opset_import: ["" : 9]>
    g (float[N,1,4,4] x, float[2,1,1,1] k, float[2] s, float[2] b, float[2] m, float[2] v) => (float[N,2,4,4] y)
    <float[2,1,1,1] k = {{0.5,-2}}, float[2] s = {{1.5,0.7}}, float[2] b = {{0.1,0.2}}, float[2] m = {{0.3,-0.1}},
     float[2] v = {{1.1,0.6}}> {{ c = Conv (x, k)  y = BatchNormalization (c, s, b, m, v) }}"""


def renamed(text, names):
    model = build_model(text)
    for entry in [*model.graph.input, *model.graph.output, *model.graph.value_info]:
        entry.name = names.get(entry.name, entry.name)
    for node in model.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    return model


@pytest.mark.parametrize(
    ("flags", "interface", "nodes", "weights"),
    [
        ("--outputs b", "x[N,4] -> b[N,6]", ["MatMul", "Tanh"], ["w_a"]),
        ("--inputs z,b", "z[N,2] b[N,6] -> y[N,2]", ["MatMul", "Add"], ["w_b"]),
        ("--inputs a --outputs c,b", "a[N,6] -> c[N,2] b[N,6]", ["Tanh", "MatMul"], ["w_b"]),
        ("--inputs x,w_a --outputs a", "x[N,4] w_a[4,6] -> a[N,6]", ["MatMul"], []),
        ("--inputs a --outputs a,b --rename a=x", "x[N,6] -> x[N,6] b[N,6]", ["Tanh"], []),
        ("--outputs a --add-output w_b --add-output a", "x[N,4] -> a[N,6] w_b[6,2]", ["MatMul"], ["w_a", "w_b"]),
        ("--inputs a --outputs b --input-shape a:3,6", "a[3,6] -> b[3,6]", ["Tanh"], []),
        ("--inputs a --outputs b --rename a=in --rename N=B --dim N=3", "in[3,6] -> b[3,6]", ["Tanh"], []),
    ],
)
def test_a_cut_keeps_only_what_it_needs(job, flags, interface, nodes, weights):
    result = job.verified(CHAIN, *flags.split())
    assert signature(result) == interface
    assert operators(result) == nodes
    assert [tensor.name for tensor in result.graph.initializer] == weights
    inner = {name for node in result.graph.node for name in node.output} - {entry.name for entry in result.graph.output}
    assert {entry.name for entry in result.graph.value_info} == inner & {"a", "c"}


def test_an_added_output_is_reported_and_a_second_run_changes_nothing(job):
    result = job.verified(CHAIN, "--add-output", "b")
    assert "output 'b' is new, as float[N,6]" in job.done.stdout
    assert job.result(result, "--add-output", "b", "--fail-if-changed") == result


def test_a_node_stays_for_its_other_output(job):
    text = "g (float[N,4] x) => (float[N,2] y) { a, b = Split <axis = 1> (x)  y = Sub (a, b) }"
    job.verified(text, "--inputs", "x,a")
    (y,) = execute(job.target, {"x": np.ones((1, 4), np.float32), "a": np.full((1, 2), 5, np.float32)})
    assert y.tolist() == [[4, 4]]


def test_a_cut_sees_what_subgraphs_read(job):
    assert "also depend on 'x'" in job.error(BRANCHES, "--inputs", "c,r", status=2)
    assert operators(job.verified(BRANCHES, "--inputs", "c,r,x")) == ["If"]


def test_a_sequence_can_be_at_the_cut(job):
    text = "g (float[4,2] x) => (float[4,2] y) { s = SplitToSequence (x)  y = ConcatFromSequence <axis = 0> (s) }"
    assert job.verified(text, "--inputs", "s").graph.input[0].type.HasField("sequence_type")
    assert job.verified(text, "--outputs", "s").graph.output[0].type.HasField("sequence_type")


def test_functions_and_annotations_go_with_their_nodes(job):
    model = build_model("""<ir_version: 10, opset_import: ["" : 17, "l" : 1]>
        g (float[N] x) => (float[N] y) <float sa = {1}, float sb = {2}> { a = Relu (x)  b = l.F (a)  y = Neg (b) }
        <domain: "l", opset_import: ["" : 17]> F (i) => (o) { o = Sin (i) }""")
    for name in "ab":
        annotation = model.graph.quantization_annotation.add(tensor_name=name)
        annotation.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="s" + name)
    result = job.verified(model, "--outputs", "a", "--rename", "a=out", "--no-inline-functions")
    assert not result.functions
    assert [each.tensor_name for each in result.graph.quantization_annotation] == ["out"]
    assert [tensor.name for tensor in result.graph.initializer] == ["sa"]


def test_the_type_of_a_plugins_output_has_to_be_stated(job):
    text = """<ir_version: 10, opset_import: ["" : 17, "p" : 1]>
        g (float[N] x) => (float[N] y) {} {{ a = Relu (x)  b = p.Op (a)  y = Neg (b) }}"""
    assert "value_info" in job.error(text.format(""), "--inputs", "b", status=3)
    assert signature(job.result(text.format("<float[N] b>"), "--inputs", "b")) == "b[N] -> y[N]"
    assert operators(job.verified(text.format(""), "--outputs", "a")) == ["Relu"]


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        (CHAIN, "--outputs w_c", "nearest names are 'w_a', 'w_b'"),
        (CHAIN, "--inputs b", "also depend on 'z'"),
        (CHAIN, "--outputs ,", "names nothing"),
        (CHAIN, "--rename q=r", "no input, output or dimension 'q'"),
        (CHAIN, "--rename x=z", "would both be 'z'"),
        (CHAIN, "--rename x=p --rename x=q", "two new names"),
        (CHAIN, "--rename x=", "no new name"),
        (CHAIN, "--rename N=4", "--dim"),
        (CHAIN, "--metadata key", "KEY=VALUE"),
        (CHAIN, "--input-value z=1,2,3", "do not tell its sizes"),
        (CHAIN, "--input-value z=[[1,2],[3]]", "differ in length"),
        (CHAIN, "--input-value z=[[1,2,3]]", "the value is float[1,3]"),
        (CHAIN, "--input-value z=1,1e99", "'1e99' is no such value"),
        (CHAIN, "--input-value z=1,2 --inputs x,z", "also has an --input-value"),
        (BRANCHES, "--outputs s", "inside y/then_branch"),
        (BRANCHES, "--input-value rat=1", "nearest names are 'rate'"),
        (BRANCHES, "--input-value rate=1.5", "'1.5' is no such value"),
        (BRANCHES, "--input-value rate=1 --input-value rate=2", "two values"),
    ],
)
def test_a_mistake_is_named(job, model, flags, message):
    assert message in job.error(model, *flags.split(), status=2)


def test_names_swap(job):
    result = job.verified(CHAIN, "--rename", "x=z", "--rename", "z=x", "--input-shape", "z:2,4")
    assert signature(result).startswith("z[2,4] x[N,2]")


@pytest.mark.parametrize("name", ["r", "s", "t", "high"])
def test_an_inner_name_gives_way_at_any_depth(job, name):
    assert job.verified(BRANCHES, "--rename", f"x={name}").graph.input[0].name == name


def test_names_may_hold_punctuation(job):
    model = renamed(CHAIN, {"x": "in=put:0", "a": "a,b", "c": "c:0"})
    result = job.verified(model, "--outputs", "a,b, c:0", "--rename", "in=put:0=x=1", "--rename", "c:0=c,1")
    assert signature(result) == "x=1[N,4] -> a,b[N,6] c,1[N,2]"


def test_a_dimension_is_renamed_inside_expressions(job):
    text = 'g (float[N] x) => (float["2*N"] y) { y = Concat <axis = 0> (x, x) }'
    assert signature(job.verified(text, "--rename", "N=batch")) == "x[batch] -> y[2*batch]"
    assert signature(job.verified(text, "--input-shape", "x:batch")) == "x[batch] -> y[2*batch]"


@pytest.mark.parametrize("name", ["ids", "x"])
def test_other_options_take_the_old_name_or_the_new(job, name):
    text = "g (int64[N] x, int64[N] z) => (int64[N] y) { y = Mul (x, z) }"
    np.save(job.folder / f"{name}.npy", np.arange(3))
    flags = ["--input-shape", f"{name}:3", "--assume-range", f"{name}:0,9", "--test-data", job.folder / f"{name}.npy"]
    assert signature(job.verified(text, "--rename", "x=ids", *flags)).startswith("ids[3]")


@pytest.mark.parametrize(("name", "width"), [("x", 4), ("a", 6)])
def test_test_data_is_for_the_original_or_for_the_cut(job, name, width):
    np.save(job.folder / f"{name}.npy", np.linspace(-1, 1, 7 * width, dtype=np.float32).reshape(7, width))
    job.verified(CHAIN, "--inputs", "a", "--outputs", "b", "--test-data", job.folder / f"{name}.npy")
    assert job.report["verification"]["runs"][0]["shapes"] == {"a": [7, 6]}


@pytest.mark.parametrize(
    ("declared", "text", "value"),
    [
        ("float", "-1.5", np.float32(-1.5)),
        ("float16[2]", "0.5", np.float16([0.5, 0.5])),
        ("int64", "16e3", np.int64(16000)),
        ("int32[N]", "1, 2, 3", np.int32([1, 2, 3])),
        ("uint8[N,2]", "[1,2,3,4]", np.uint8([[1, 2], [3, 4]])),
        ("double[N,M]", "[[1],[2]]", np.float64([[1], [2]])),
        ("bool[1]", "True", np.array([True])),
        ("string", "a=b", np.array("a=b", object)),
        ("float[N,M]", None, np.float32([[1, 2, 3]])),
    ],
)
def test_forms_of_a_value(job, declared, text, value):
    if text is None:
        np.save(text := job.folder / "v.npy", value)
    result = job.verified(f"g ({declared} v) => ({declared} y) {{ y = Identity (v) }}", "--input-value", f"v={text}")
    assert not result.graph.input
    np.testing.assert_array_equal(numpy_helper.to_array(result.graph.initializer[0]), value, strict=True)


@pytest.mark.parametrize("ir_version", [3, 7])
def test_defaults_freeze(job, ir_version):
    result = job.verified(DEFAULTS.format(ir_version), "-O", "--freeze-defaults")
    assert (signature(result), operators(result)) == ("x[N,1,4,4] -> y[N,2,4,4]", ["Conv"])
    assert result.ir_version == max(ir_version, 4)


@pytest.mark.parametrize("ir_version", [3, 7])
def test_a_cut_drops_the_defaults_that_it_does_not_need(job, ir_version):
    result = job.verified(DEFAULTS.format(ir_version), "--inputs", "c")
    assert [entry.name for entry in result.graph.input] == ["c", "s", "b", "m", "v"]


def test_the_summary_names_the_flag_where_defaults_block_a_fold(job):
    job.run(DEFAULTS.format(7), "-O")
    assert "--freeze-defaults" in job.done.stdout
    job.run(DEFAULTS.format(3), "-O")
    assert "--freeze-defaults" not in job.done.stdout


def test_metadata_is_set_and_removed(job):
    model = build_model(CHAIN)
    onnx.helper.set_model_props(model, {"old": "1", "kept": "2", "changed": "3"})
    result = job.result(model, "--metadata", "old=", "--metadata", "changed=a=b, c", "--metadata", "new=5")
    assert [(each.key, each.value) for each in result.metadata_props] == [
        ("kept", "2"),
        ("changed", "a=b, c"),
        ("new", "5"),
    ]


def test_a_config_file_takes_tables_and_lists(job):
    config = job.folder / "edits.toml"
    config.write_text(
        'outputs = ["y", "r"]\nrename = {x = "in:0"}\ninput-value = {rate = 8000}\nmetadata = {url = "a:b=c"}'
    )
    result = job.verified(BRANCHES, "--config", config)
    assert signature(result) == "in:0[N,4] -> y[N,4] r[N,4]"
    assert result.metadata_props[0].value == "a:b=c"


def test_only_leaves_the_edits_in(job):
    assert signature(job.verified(CHAIN, "--only", "simplify", "--outputs", "b")) == "x[N,4] -> b[N,6]"
    assert "no effect" not in job.done.stderr


def test_a_replay_keeps_the_edits_and_blames_the_rule(job):
    rules = job.folder / "wrong.rules"
    rules.write_text('format 1\nrule wrong "Wrong"\n  match { y = Tanh (x) }\n  replace { y = Sin (x) }\n')
    flags = ["--inputs", "a", "--outputs", "b", "--rename", "a=in", "--rules", rules, "--verify"]
    assert "the rule wrong" in job.error(CHAIN, *flags, status=4)
