"""What a pattern matches, and what its replacement becomes."""

import onnx
import pytest

from tests.rules.cases import assert_same_numbers

SILU = "match { s = Sigmoid (x)  y = Mul (x, s) } %s replace { y = Div (x, Add (1, Exp (Neg (x)))) }"
SILU_GRAPH = "g (float[2,3] x) => (float[2,3] y%s) { s = Sigmoid (x)  y = Mul (s, x) }"
PLUGIN = "import my.ops 2  match { y = Abs (x) } replace { y = my.ops.Magnitude (x) }"


def graph(nodes, constants="", element="float"):
    return (
        f"g ({element}[2,3] x, {element}[2,3] z) => ({element}[2,3] y) {constants and f'<{constants}>'} {{ {nodes} }}"
    )


def to_abs(pattern):
    return f"match {pattern} replace {{ y = Abs (x) }}"


@pytest.mark.parametrize(
    ("pattern", "nodes", "fires"),
    [
        ("{ y = Add (x, Neg (z)) }", "n = Neg (z)  y = Add (n, x)", True),
        ("{ y = Sub (x, Neg (z)) }", "n = Neg (z)  y = Sub (n, x)", False),
        ("{ y = Add (x, x) }", "y = Add (x, z)", False),
        ("{ y = Mul (Add (x, z), z) }", "a = Add (z, x)  y = Mul (z, a)", True),
        ("{ y = Add (x, c) } where constant (c)", "y = Add (tenth, x)", True),
        ("{ y = Add (x, c) } where constant (c)", "y = Add (z, x)", False),
        ("{ y = Mul (x, 0.1) }", "y = Mul (tenth, x)", True),
        ("{ y = Mul (x, 0.11) }", "y = Mul (tenth, x)", False),
        ("{ y = Mul (x, [1, 2, 3]) }", "y = Mul (x, list)", True),
        ("{ y = Mul (x, c) } where value (c) == 0.1", "y = Mul (x, tenth)", True),
        ("{ y = Mul (x, c) } where value (c) > 0, value (c) == [1, 2, 3]", "y = Mul (x, list)", True),
        ("{ y = Mul (x, c) } where value (c) < 3", "y = Mul (x, list)", False),
        ("{ y = Neg (x) } where rank (x) == 2, dim (x, -1) in [3, 4], type (x) == float", "y = Neg (x)", True),
        ("{ y = Neg (x) } where rank (x) >= 3", "y = Neg (x)", False),
        ("{ y = Neg (x) } where dim (x, 5) != 3", "y = Neg (x)", False),
        ("{ y = Neg (x) } where type (x) in [float16, int8]", "y = Neg (x)", False),
        ("{ y = Neg (x) } where opset < 17", "y = Neg (x)", False),
        ("{ y = Elu (x) }", "y = Elu <alpha = 2.0> (x)", False),
        ("{ y = Elu (x) }", "y = Elu <alpha = 1.0> (x)", True),
        ("{ y = Elu <alpha = 1> (x) }", "y = Elu (x)", True),
        ("{ y = Elu <alpha = 2.0> (x) }", "y = Elu (x)", False),
        ("{ y = Elu <...> (x) }", "y = Elu <alpha = 2.0> (x)", True),
        ("{ y = LeakyRelu <alpha = @a> (x) } where @a == 0.01", "y = LeakyRelu (x)", True),
        ("{ y = Elu <alpha = @a> (Elu <alpha = @a> (x)) }", "e = Elu (x)  y = Elu <alpha = 1.0> (e)", True),
        ("{ y = Elu <alpha = @a> (Elu <alpha = @a> (x)) }", "e = Elu (x)  y = Elu <alpha = 2.0> (e)", False),
        ("{ y = Cast <to = float> (x) }", "y = Cast <to = 1> (x)", True),
        ("{ y = Clip (x) }", "y = Clip (x, tenth)", False),
        ("{ y = Clip (x, ...) }", "y = Clip (x, tenth)", True),
        ('{ y = Clip (x, "", high) }', 'y = Clip (x, "", tenth)', True),
        ("{ y = Clip (x, low, high) }", 'y = Clip (x, "", tenth)', False),
    ],
)
def test_match(apply, pattern, nodes, fires):
    result = apply(to_abs(pattern), graph(nodes, "float tenth = {0.1}, float[3] list = {1, 2, 3}"))
    assert (result.text == "y = Abs (x)") == fires


def test_operator_of_a_newer_opset_does_not_match(apply):
    rule = "match { y = Neg (Neg (x)) } replace { y = x }"
    assert apply(rule, graph("n = Neg (x)  y = Neg (n)"), opset=99).text == "y = Neg (Neg (x))"


def test_inner_value_stays_for_its_other_readers(apply):
    result = apply(SILU % "", SILU_GRAPH % ", float[2,3] s", "--verify")
    assert result.text == "y = Div (x, Add (1, Exp (Neg (x))))  s = Sigmoid (x)"


@pytest.mark.parametrize(("other_output", "fires"), [("", True), (", float[2,3] s", False)])
def test_single_reader(apply, other_output, fires):
    result = apply(SILU % "where single_reader (s)", SILU_GRAPH % other_output)
    assert ("Sigmoid" not in [node.op_type for node in result.model.graph.node]) == fires


@pytest.mark.parametrize("element", ["float", "float16", "double", "int32", "uint64"])
def test_number_takes_the_type_of_the_data(apply, element):
    result = apply("match { y = Add (x, x) } replace { y = Mul (2, x) }", graph("y = Add (x, x)", element=element))
    assert [tensor.data_type for tensor in result.model.graph.initializer] == [
        getattr(onnx.TensorProto, element.upper())
    ]


def test_number_is_int64_where_the_schema_wants_that(apply):
    rule = "match { y = Flatten (x) } where rank (x) == 2 replace { y = Reshape (x, [0, -1]) }"
    result = apply(rule, graph("y = Flatten (x)"), "--verify")
    assert result.text == "y = Reshape (x, [0, -1])"


def test_attribute_becomes_an_input(apply):
    rule = "match { y = LeakyRelu <alpha = @a> (x) } replace { y = Max (x, Mul (x, @a)) }"
    assert apply(rule, graph("y = LeakyRelu (x)"), "--verify").text == "y = Max (x, Mul (x, 0.01))"


def test_node_with_several_outputs(apply):
    rule = "match { a, b = Split (x) } replace { a = Slice (x, [0], [1])  b = Slice (x, [1], [9223372036854775807]) }"
    result = apply(rule, "g (float[2] x) => (float[1] p, float[1] q) { p, q = Split (x) }", "--verify")
    assert [node.op_type for node in result.model.graph.node] == ["Slice", "Slice"]


def test_match_reaches_out_of_a_subgraph(apply):
    text = """g (bool c, float[16] x) => (float[16] y) { s = Sigmoid (x)
        y = If (c) <then_branch = a () => (float[16] p) { p = Mul (x, s) },
                    else_branch = b () => (float[16] q) { q = Neg (s) }> }"""
    result = apply(SILU % "", text, "--verify")
    assert result.remarks("rewrites", "rule") == ["mine"]
    assert_same_numbers(result.source, result.path, is_exact=False)


@pytest.mark.parametrize(
    ("replacement", "element", "code"),
    [
        ("y = Gelu (x)", "float", "old-opset"),
        ("y = Exp (x)", "int32", "old-opset"),
        ("y = Concat (x)", "float", "old-opset"),
        ("y = Add (x, Cast <to = double> (x))", "float", "old-opset"),
        ("y = Mul (x, 0.5)", "int32", "unfit-number"),
        ("y = Mul (x, -1)", "uint32", "unfit-number"),
        ("y = Elu <alpha = @x> (x)", "float", "not-constant"),
        ("y = Cast <to = double> (x)", "float", "changes-result"),
        ("y = Transpose (x)", "float", "changes-result"),
    ],
)
def test_replacement_is_declined(apply, replacement, element, code):
    result = apply(f"match {{ y = Abs (x) }} replace {{ {replacement} }}", graph("y = Abs (x)", element=element))
    assert result.remarks("declined", "code") == [code]
    assert result.text == "y = Abs (x)"


def test_number_beside_an_unknown_type_is_declined(apply):
    text = '<ir_version: 10, opset_import: ["" : 17, "my" : 1]>' + graph("f = my.F (x)  a = Neg (f)  y = my.F (a)")
    result = apply("match { y = Neg (x) } replace { y = Mul (x, -1) }", text)
    assert result.remarks("declined", "code") == ["unknown-type"]


def test_condition_may_give_its_own_refusal(apply):
    result = apply(to_abs('{ y = Neg (x) } where rank (x) == 4 else not-an-image "it is flat"'), graph("y = Neg (x)"))
    assert result.remarks("declined", "code") + result.remarks("declined", "detail") == ["not-an-image", "it is flat"]


def imports_of(proto):
    return {entry.domain: entry.version for entry in proto.opset_import}


def test_domain_is_imported_only_if_the_rule_fires(apply):
    assert imports_of(apply(PLUGIN, graph("y = Abs (x)")).model) == {"": 17, "my.ops": 2}
    assert imports_of(apply(PLUGIN, graph("y = Neg (x)")).model) == {"": 17}


def test_function_gets_the_import_too(apply):
    text = f"""<ir_version: 10, opset_import: ["" : 17, "local" : 1]> {graph("y = local.F (x)")}
        <domain: "local", opset_import: ["" : 17]> F (a) => (b) {{ b = Abs (a) }}"""
    model = apply(PLUGIN, text).model
    assert imports_of(model)["my.ops"] == imports_of(model.functions[0])["my.ops"] == 2
    onnx.checker.check_model(model)


def test_other_version_of_the_domain_is_declined(apply):
    result = apply(PLUGIN, '<ir_version: 10, opset_import: ["" : 17, "my.ops" : 1]>' + graph("y = Abs (x)"))
    assert result.remarks("declined", "code") == ["other-import"]


@pytest.mark.parametrize(
    ("nodes", "left"), [("y = Neg (f)", ["Abs"]), ("n = Neg (f)  y = Add (n, f)", ["F", "Abs", "Add"])]
)
def test_custom_operator_inside_a_match_goes_unless_it_is_read(apply, nodes, left):
    text = '<ir_version: 10, opset_import: ["" : 17, "my" : 1]>' + graph(f"f = my.F (x)  {nodes}")
    result = apply(to_abs("{ y = Neg (my.F (x)) }"), text)
    assert [node.op_type for node in result.model.graph.node] == left
