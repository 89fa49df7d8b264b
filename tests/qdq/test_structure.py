"""What the Q/DQ passes leave in the graph, where results alone would not show it."""

import onnx
import pytest

from tests.support.text_models import build_model

HEADER = '<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>'


@pytest.mark.parametrize(
    ("operator", "axes"),
    [
        ("QuantizeLinear", [2]),
        ("QuantizeLinear <axis = 0>", [1]),
        ("QuantizeLinear <axis = -1>", [-1]),
        ("com.microsoft.QuantizeLinear", []),
        ("com.microsoft.QuantizeLinear <axis = 2>", [3]),
    ],
)
def test_wrapping_shifts_the_axis_and_states_the_dimensions(rewrite, tmp_path, operator, axes):
    text = f"g (float[N,?,3] x) => (uint8[N,?,3] y) <float s = {{0.1}}> {{ [quantizer] y = {operator} (x, s) }}"
    rewrite(build_model(HEADER + text), "wrap-qdq-rank")

    graph = onnx.load(tmp_path / "out.onnx").graph
    _, node, _ = graph.node
    assert (node.name, [attribute.i for attribute in node.attribute]) == ("quantizer", axes)
    (stated,) = [value.type.tensor_type for value in graph.value_info if value.name == node.output[0]]
    assert stated.elem_type == onnx.TensorProto.UINT8
    assert [dim.dim_value or dim.dim_param for dim in stated.shape.dim] == [1, "N", "", 3]


def test_a_long_chain_goes_and_its_neighbours_keep_their_names(rewrite, tmp_path):
    pairs = "".join(
        f"q{i} = QuantizeLinear (d{i}, s, p)  d{i + 1} = DequantizeLinear (q{i}, s, p) " for i in range(500)
    )
    model = build_model(f"""{HEADER} g (float[3] x) => (float[3] y, float[3] d500)
        <float s = {{0.1}}, int16 p = {{0}}> {{
        [first] d0 = Neg (x)  {pairs}  [last] y = LeakyRelu <alpha = 0.5> (d250) }}""")
    model.graph.node[-1].doc_string = "kept"

    assert rewrite(model, "remove-qdq")["applied"] == 500

    graph = onnx.load(tmp_path / "out.onnx").graph
    first, last = graph.node
    assert (first.name, first.output, last.name, last.input) == ("first", ["d500"], "last", ["d500"])
    assert (last.doc_string, last.attribute[0].f) == ("kept", 0.5)
    assert not graph.initializer
