"""A model comes out byte for byte when no rewrite fires, and keeps all that a rewrite does not touch."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.support.files import delimited, external_ranges, holding, initializers, layers, save
from tests.support.runtime import assert_identical
from tests.support.text_models import build_model

UNKNOWN_FIELD = delimited(999, b"from a later ONNX")
NUMERIC_TYPES = sorted(set(helper.get_all_tensor_dtypes()) - {TensorProto.STRING})


@pytest.fixture
def assert_survives(tool):
    def run(model, *flags):
        source = save(model, Path("in.onnx"))
        tool(source, "out.onnx", *flags)
        assert Path("out.onnx").read_bytes() == source.read_bytes()

    return run


def messages_in(message):
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from messages_in(child)


def annotate(model):
    """Give every message an unknown field, and a doc string and metadata where it can have them."""
    for message in list(messages_in(model)):
        message.MergeFromString(UNKNOWN_FIELD)
        if hasattr(message, "doc_string"):
            message.doc_string = "about it"
        if hasattr(message, "metadata_props"):
            message.metadata_props.add(key="origin", value="test")
    return model


def every_kind_of_graph():
    return build_model("""
        <ir_version: 10, opset_import: ["" : 17, "local" : 1], producer_name: "maker", model_version: 3>
        g (bool c, float[N,400] x, float[400] w_a, seq(float[2]) q) => (float[N,400] y, seq(float[2]) r)
          <float[N,400] f, float[1] names_nothing> {
          f = local.Shift <by = 2.0> (x)
          r = Identity (q)
          y = If (c) <
            then_branch = a () => (float[N,400] t) <float[400] inner = {$7*400}> { t = Add (f, inner) },
            else_branch = b () => (float[N,400] e) { u = Add (f, w_a)  e = Clip (u, , ) } >
        }
        <domain: "local", opset_import: ["" : 17]>
        Shift <by: float = 1.0> (a) => (b) {
          k = Constant <value = float[400] {$3*400}> ()
          m = Constant <value_float: float = @by> ()
          b = Sum (a, k, m)
        }""")


def every_encoding(count):
    """Each element type, in raw_data and in its typed field."""
    tensors = [helper.make_tensor("strings", TensorProto.STRING, [count], [b"\xc3\xa9 text"] * count)]
    for element in NUMERIC_TYPES:
        dtype = helper.tensor_dtype_to_np_dtype(element)
        values = np.resize([1, 0, -1 if np.issubdtype(dtype, np.signedinteger) else 1, 1, 0], count).astype(dtype)
        tensors.append(numpy_helper.from_array(values, f"raw_{element}"))
        tensors.append(helper.make_tensor(f"typed_{element}", element, [count], values))
    model = holding(*tensors)
    model.ir_version, model.opset_import[0].version = onnx.IR_VERSION, onnx.defs.onnx_opset_version()
    return model


def test_graphs_functions_metadata_and_unknown_fields(assert_survives, either_io):
    assert_survives(annotate(every_kind_of_graph()))


def test_fields_that_are_present_but_empty(assert_survives):
    model = every_kind_of_graph()
    model.producer_version = model.domain = model.graph.doc_string = ""
    for node in model.graph.node[1:]:
        node.name = node.domain = node.doc_string = node.overload = ""
    model.graph.initializer.add(name="nothing", data_type=TensorProto.FLOAT, dims=[0], raw_data=b"")
    model.graph.initializer[0].data_location = TensorProto.DEFAULT
    model.graph.output[0].type.tensor_type.shape.dim[0].dim_value = -1
    assert_survives(model)


@pytest.mark.parametrize("count", [0, 3, 5001])
def test_every_tensor_encoding(assert_survives, count):
    assert_survives(every_encoding(count))


def test_every_tensor_encoding_through_a_data_file(tool):
    source = save(every_encoding(5001), Path("in.onnx"))
    tool(source, "out.onnx", "--external-data", "always")
    tool("out.onnx", "back.onnx", "--external-data", "never")
    want = initializers(source)
    assert external_ranges("out.onnx").keys() == want.keys() - {"strings"}
    for got in (initializers("out.onnx"), initializers("back.onnx")):
        assert got.keys() == want.keys()
        assert_identical(list(want.values()), list(got.values()))


def test_nan_payloads_and_negative_zero(assert_survives):
    bits = np.array([0x7FA00001, 0xFFC00123, 0x80000000], np.uint32).tobytes()
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[3])
    tensor.MergeFromString(delimited(TensorProto.FLOAT_DATA_FIELD_NUMBER, bits))
    assert_survives(holding(tensor))


def test_sparse_tensors_and_attributes_of_every_kind(assert_survives):
    dense = numpy_helper.from_array(np.ones(500, np.float32), "values")
    sparse = helper.make_sparse_tensor(dense, numpy_helper.from_array(np.arange(500) * 2), [1000])
    graph = helper.make_graph([], "empty", [], [])
    kinds = [1, 1.5, "text", dense, sparse, graph, helper.make_tensor_type_proto(TensorProto.FLOAT, [1])]
    attributes = {f"one_{i}": v for i, v in enumerate(kinds)} | {f"many_{i}": [v, v] for i, v in enumerate(kinds)}
    model = every_kind_of_graph()
    model.graph.sparse_initializer.append(sparse)
    model.graph.node.append(helper.make_node("Custom", ["values"], ["unused"], domain="local", **attributes))
    assert_survives(annotate(model))


def test_element_type_newer_than_ours(assert_survives):
    assert_survives(holding(TensorProto(name="w", data_type=99, dims=[7], raw_data=bytes(5000))), "--skip-check")


def test_a_rewrite_keeps_everything_else(tool):
    model = annotate(layers())
    model.graph.node[4].name = "the split"
    tool(save(model, Path("in.onnx")), "out.onnx")
    result = onnx.load("out.onnx")
    heir = next(node for node in result.graph.node if node.name == "the split")
    assert (heir.doc_string, heir.metadata_props[0].value) == ("about it", "test")
    assert heir.SerializeToString().endswith(UNKNOWN_FIELD)
    for each in (model, result):
        each.graph.CopyFrom(without_splits(each.graph))
    assert result.SerializeToString() == model.SerializeToString()


def without_splits(graph):
    rest = onnx.GraphProto.FromString(graph.SerializeToString())
    for node in [node for node in rest.node if node.op_type == "Split"]:
        rest.node.remove(node)
    for tensor in [tensor for tensor in rest.initializer if not tensor.name.startswith("w_")]:
        rest.initializer.remove(tensor)
    return rest


def test_the_same_input_gives_the_same_bytes(tool, source):
    assert len({tool(source, "-", "--max-outputs", 2, "--max-inputs", 2, text=False).stdout for _ in range(3)}) == 1


def test_text_input_is_what_onnx_parses(tool):
    text = '<ir_version: 10, opset_import: ["" : 17]>  # a comment (\ng (float[2] x) => (float[2] y) { y = Relu (x) }'
    Path("in.onnxtxt").write_text(text, encoding="utf-8-sig")
    tool("in.onnxtxt", "out.onnx")
    assert onnx.load("out.onnx") == onnx.parser.parse_model(text)
