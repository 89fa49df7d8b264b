import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

from tests.support.files import external_ranges
from tests.support.graphs import op_counts
from tests.support.promises import assert_settled
from tests.support.runtime import assert_match, execute
from tests.support.text_models import build_model, save_external

FEEDS = {"x": np.linspace(-2, 2, 24, dtype=np.float32).reshape(2, 3, 4)}
IMPORTS = '"" : 17, "local" : 1'


def model_of(nodes, *functions, imports=IMPORTS):
    graph = f"g (float[2,3,4] x) => (float[?,?,?] y) {{ {nodes} }}"
    return build_model(f"<ir_version: 10, opset_import: [{imports}]> {graph} {' '.join(functions)}")


def function(text, imports=IMPORTS, domain="local"):
    return f'<domain: "{domain}", opset_import: [{imports}]> {text}'


def inline(tool, model, *flags):
    """Returns the result, and the codes of the calls that are left."""
    onnx.save(model, "in.onnx")
    report = json.loads(tool("in.onnx", "out.onnx", "--only", "inline-functions", *flags, "--report", "-").stdout)
    return onnx.load("out.onnx"), [entry["code"] for entry in report["passes"][0]["declined"]]


def assert_inlined(tool, model, reference=None):
    result, left = inline(tool, model, "--full-check")
    assert (left, len(result.functions)) == ([], 0)
    assert_match(execute((reference or model).SerializeToString(), FEEDS), execute("out.onnx", FEEDS), "exact")
    assert_settled(tool, Path("out.onnx"), ["--only", "inline-functions"])
    return result


def test_defaults_reach_through_nested_calls(tool):
    leaky = function("Leaky <slope : float = 0.5> (a) => (b) { b = LeakyRelu <alpha : float = @slope> (a) }")
    outer = function("Outer <k> (a) => (b) { t = local.Leaky <slope : float = @k> (a)  b = Add (t, a) }")
    model = model_of("t = local.Outer (x)  u = local.Outer <k = 0.25> (t)  y = local.Leaky (u)", leaky, outer)
    spelled_out = """a = LeakyRelu <alpha = 0.5> (x)  t = Add (a, x)  b = LeakyRelu <alpha = 0.25> (t)  u = Add (b, t)
        y = LeakyRelu <alpha = 0.5> (u)"""
    assert_inlined(tool, model, model_of(spelled_out))


def test_calls_in_branches_and_names_that_collide(tool):
    twice = function("""Twice (y) => (x) { c = Constant <value = bool {1}> ()  t = Neg (y)
        x = If (c) <then_branch = a () => (float[] p) { p = Add (t, t) },
                    else_branch = b () => (float[] q) { q = Abs (y) }> }""")
    nodes = """c = Constant <value = bool {0}> ()  t = local.Twice (x)
        y = If (c) <then_branch = a () => (float[] p) { p = Abs (t) },
                    else_branch = b () => (float[] q) { q = local.Twice (t) }>"""
    assert_inlined(tool, model_of(nodes, twice))


def test_inputs_and_outputs_that_are_left_out(tool):
    limit = function("Limit (a, low, high) => (other, b) { b = Clip (a, low, high)  other = Neg (b) }")
    nodes = 'h = Constant <value_float = 0.5> ()  "", t = local.Limit (x, "", h)  y = local.Limit (t)'
    assert_inlined(
        tool, model_of(nodes, limit), model_of('h = Constant <value_float = 0.5> ()  t = Clip (x, "", h)  y = Neg (t)')
    )


def test_overloads(tool):
    model = model_of(
        "t = local.F (x)  y = local.F (t)",
        function("F (a) => (b) { b = Abs (a) }"),
        function("F (a) => (b) { b = Neg (a) }"),
    )
    model.functions[1].overload = model.graph.node[1].overload = "negate"
    assert_inlined(tool, model, model_of("t = Abs (x)  y = Neg (t)"))  # The runtime cannot tell overloads apart.


def test_a_domain_that_only_the_function_imports(tool):
    gelu = function("F (a) => (b) { b = com.microsoft.Gelu (a) }", '"" : 17, "com.microsoft" : 1')
    reference = model_of("y = com.microsoft.Gelu (x)", imports='"" : 17, "com.microsoft" : 1')
    assert_inlined(tool, model_of("y = local.F (x)", gelu), reference)


@pytest.mark.parametrize("body", ["b = Softmax <axis = 1> (a)", "b = ReduceSum <axes = [1]> (a)", "b = Sin (a)"])
def test_an_older_opset_is_converted(tool, body):
    model = model_of("t = Neg (x)  y = local.Old (t)", function(f"Old (a) => (b) {{ {body} }}", '"" : 11'))
    assert_inlined(tool, model, model_of(f"a = Neg (x)  {body}  y = Identity (b)", imports='"" : 11'))


def test_values_that_the_converter_adds_get_names_of_their_own(tool):
    body = "s = Softmax <axis = 1> (a)  b = ReduceSum <axes = [1]> (s)"
    nodes = """_v_4 = Neg (x)  t = local.Old (_v_4)  u = local.Old (x)  c = Constant <value = bool {1}> ()
        v = If (c) <then_branch = a () => (float[] p) { p = local.Old (x) },
                    else_branch = b () => (float[] q) { q = Abs (u) }>
        y = Sum (t, u, v, _v_4)"""
    reference = f"""a = Neg (x)  {body}  r = Softmax <axis = 1> (x)  u = ReduceSum <axes = [1]> (r)
        y = Sum (b, u, u, a)"""
    model = model_of(nodes, function(f"Old (a) => (b) {{ {body} }}", '"" : 11'))
    result = assert_inlined(tool, model, model_of(reference, imports='"" : 11'))
    assert result.graph.node[0].output == ["_v_4"]


def test_a_stale_rank_does_not_mislead_the_converter(tool):
    softmax = function("Old (a) => (b) { b = Softmax <axis = 1> (a) }", '"" : 11')
    model = model_of("t = Neg (x)  y = local.Old (t)", softmax)
    model.graph.value_info.append(helper.make_tensor_value_info("t", onnx.TensorProto.FLOAT, [2, 12]))
    inline(tool, model)
    reference = model_of("t = Neg (x)  y = Softmax <axis = 1> (t)", imports='"" : 11')
    assert_match(execute(reference.SerializeToString(), FEEDS), execute("out.onnx", FEEDS), "exact")


@pytest.mark.parametrize(
    ("body", "source", "target"),
    [
        ("b = Hardmax <axis = 1> (a)", 11, 17),
        ("b = Hardmax (a)", 11, 17),
        ("s = Constant <value = float[3] {1, 2, 3}> ()  b = PRelu (a, s)", 6, 17),
        ("b = Scan <num_scan_inputs = 1, body = s (float[] p) => (float[] q) { q = Neg (p) }> (a)", 9, 8),
        ("b = Softmax <axis = 1> (a)", 13, 11),
        ("b = LogSoftmax <axis = 1> (a)", 13, 11),
        ('s = Constant <value = float[3] {1, 1, 2}> ()  b = Resize <mode = "linear"> (a, s)', 10, 17),
        ('s = Constant <value = float[3] {1, 1, 2}> ()  b = Upsample <mode = "linear"> (a, s)', 9, 17),
    ],
)
def test_a_conversion_that_changes_the_result_is_declined(tool, body, source, target):
    old = function(f"F (a) => (b) {{ {body} }}", f'"" : {source}')
    model = model_of("y = local.F (x)", old, imports=f'"" : {target}, "local" : 1')
    assert inline(tool, model, "--skip-check")[1] == ["conversion-failed"]


def test_a_new_value_does_not_inherit_a_leftover_entry(tool):
    model = model_of("y = local.F (x)", function("F (a) => (b) { t = Neg (a)  b = Abs (t) }"))
    model.graph.value_info.append(helper.make_tensor_value_info("t__1", onnx.TensorProto.INT64, [7]))
    assert_inlined(tool, model)


def test_a_function_that_nothing_calls_goes(tool):
    assert_inlined(tool, model_of("y = Neg (x)", function("Unused (a) => (b) { b = Abs (a) }")))


def test_weights_stay_in_their_files(tool):
    model = model_of("y = local.Scale (x, w)", function("Scale (a, k) => (b) { b = MatMul (a, k) }"))
    model.graph.initializer.append(numpy_helper.from_array(np.ones((4, 300), np.float32), "w"))
    save_external(model, "in.onnx")
    tool("in.onnx", "out.onnx", "--inline-functions", "--external-data", "reuse")
    assert external_ranges(Path("out.onnx")) == external_ranges(Path("in.onnx"))
    assert_match(execute("in.onnx", FEEDS), execute("out.onnx", FEEDS), "exact")


def test_a_function_that_shadows_the_runtimes_operator_stays(tool):
    imports = IMPORTS + ', "com.microsoft" : 1'
    inner = function("Inner (a) => (b) { b = Relu (a) }")
    gelu = function("Gelu (a) => (b) { b = local.Inner (a) }", imports, "com.microsoft")
    own = function("NoSuchOperator (a) => (b) { b = com.microsoft.Gelu (a) }", imports, "com.microsoft")
    model = model_of("t = com.microsoft.NoSuchOperator (x)  y = local.Inner (t)", inner, gelu, own, imports=imports)
    result, left = inline(tool, model)
    assert left == ["shadows-built-in", "in-kept-function"]
    assert [node.op_type for node in result.graph.node] == ["Gelu", "Relu"]
    assert_match(execute("in.onnx", FEEDS), execute("out.onnx", FEEDS), "exact")


def test_every_operator_of_the_runtime_is_known(tool):
    imports = '"" : 17, "com.microsoft" : 1'
    names = sorted({schema.name for schema in get_all_operator_schema() if schema.domain == "com.microsoft"})
    functions = [function(f"{name} (a) => (b) {{ b = Relu (a) }}", imports, "com.microsoft") for name in names]
    nodes = "  ".join(f"t{name} = com.microsoft.{name} (x)" for name in names)
    assert inline(tool, model_of(f"{nodes}  y = Neg (x)", *functions, imports=imports))[1] == [
        "shadows-built-in"
    ] * len(names)


@pytest.mark.parametrize(
    ("code", "text", "imports"),
    [
        ("aliased-output", "F (a) => (a) { b = Neg (a) }", IMPORTS),
        ("opset-conflict", "F (a) => (b) { b = vendor.Op (a) }", '"" : 17, "vendor" : 2'),
        ("conversion-failed", "F (a) => (b) { b = Mish (a) }", '"" : 18'),
        ("recursive", "F (a) => (b) { b = local.F (a) }", IMPORTS),
    ],
)
def test_a_call_that_is_left_has_a_reason(tool, code, text, imports):
    model = model_of("y = local.F (x)", function(text, imports), imports=IMPORTS + ', "vendor" : 1')
    result, left = inline(tool, model, "--skip-check")
    assert left[0] == code
    assert op_counts(result.graph)["F"] == 1
