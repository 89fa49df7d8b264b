"""What constants-to-initializers does that text syntax cannot state."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.support.files import holding, initializers, save
from tests.support.runtime import assert_identical, execute
from tests.support.text_models import build_model

FLOATS_IN_A_MEBIBYTE = 2**18


def sparse_constant(values, indices, dims):
    sparse = helper.make_sparse_tensor(
        numpy_helper.from_array(values), numpy_helper.from_array(np.array(indices)), dims
    )
    model = holding(onnx.TensorProto(name="k", data_type=sparse.values.data_type, dims=dims))
    del model.graph.initializer[:]
    model.graph.node.insert(0, helper.make_node("Constant", [], ["k"], sparse_value=sparse))
    return save(model, Path("in.onnx"))


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]], ids=["flat", "coordinates"])
@pytest.mark.parametrize("dtype", [np.float16, np.int8, np.float64, np.str_])
def test_sparse_value_becomes_dense(tool, indices, dtype):
    values, dense = np.array([7, -3]).astype(dtype), np.zeros((2, 3), "U2" if dtype == np.str_ else dtype)
    dense[0, 1], dense[1, 2] = values
    tool(sparse_constant(values, indices, [2, 3]), "out.onnx", "--full-check")
    assert_identical(dense.astype(object) if dtype == np.str_ else dense, initializers("out.onnx")["k"])


def test_sparse_value_at_the_size_limit(tool):
    tool(sparse_constant(np.ones(1, np.float32), [3], [FLOATS_IN_A_MEBIBYTE]), "out.onnx")
    assert np.flatnonzero(initializers("out.onnx")["k"]).tolist() == [3]


@pytest.mark.parametrize("dims", [[FLOATS_IN_A_MEBIBYTE + 1], [100_000, 100_000]])
def test_large_sparse_value_stays(tool, dims):
    source = sparse_constant(np.ones(1, np.float32), [3], dims)
    report = json.loads(tool(source, "out.onnx", "--report", "-").stdout)
    assert [entry["code"] for entry in report["passes"][0]["declined"]] == ["sparse-too-large"]
    assert Path("out.onnx").read_bytes() == source.read_bytes()


@pytest.mark.parametrize("indices", [[1, 6], [-1, 2]])
def test_sparse_value_with_wrong_indices_is_bad_input(tool, indices):
    tool(sparse_constant(np.ones(2, np.float32), indices, [2, 3]), "out.onnx", status=3)


@pytest.mark.parametrize("indices", [[2, 2], [3, 1]])
def test_sparse_value_with_unordered_indices_passes_as_it_is(tool, indices):
    source = sparse_constant(np.ones(2, np.float32), indices, [2, 3])
    assert "loads both" in tool(source, "out.onnx").stderr
    assert Path("out.onnx").read_bytes() == Path(source).read_bytes()


def test_ir_3_prunes_only_the_inputs_that_it_added(tool):
    model = build_model("""<ir_version: 3, opset_import: ["" : 13]>
        g (float[7] x, int64[7] own = {$1*7}, float[1] unread = {4}) => (float[1] o0, float[1] q0) {
          moved = Constant <value = int64[7] {$1*7}> ()
          $o*7 = Split (x, own)  $q*7 = Split (x, moved) }""")
    tool(save(model, Path("in.onnx")), "out.onnx")
    graph = onnx.load("out.onnx").graph
    assert graph.input[:3] == list(model.graph.input)
    assert graph.initializer[:2] == list(model.graph.initializer)
    assert [value.name for value in graph.input[1:]] == [tensor.name for tensor in graph.initializer]
    assert "moved" not in initializers("out.onnx")


def test_name_that_a_branch_has_used_before_the_constant(tool):
    model = build_model("""g (bool c, float x) => (float y) {
        r = If (c) <then_branch = a () => (float t) { k = Constant <value_float = 2.0> ()  t = Mul (x, k) },
                    else_branch = b () => (float k) { k = Neg (x) }>
        k = Constant <value_float = 100.0> ()
        y = Add (r, k) }""")
    tool(save(model, Path("in.onnx")), "out.onnx", "--full-check")
    results = [execute("out.onnx", {"c": np.array(c), "x": np.array(3, np.float32)})[0] for c in (True, False)]
    assert results == [106, 97]


def test_constant_that_only_an_annotation_names_is_kept(tool):
    model = build_model("g (float[2] x) => (float[2] y) { scale = Constant <value_float = 0.5> ()  y = Neg (x) }")
    note = model.graph.quantization_annotation.add(tensor_name="y")
    note.quant_parameter_tensor_names.add(key="SCALE_TENSOR", value="scale")
    tool(save(model, Path("in.onnx")), "out.onnx")
    assert initializers("out.onnx")["scale"] == 0.5
