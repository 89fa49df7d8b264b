"""Dequantized weights have the bits that DequantizeLinear gives, for every type and every layout of scales."""

import math

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from tests.support.files import initializers
from tests.support.runtime import assert_identical, execute

BITS = {"INT2": 2, "UINT2": 2, "INT4": 4, "UINT4": 4, "INT8": 8, "UINT8": 8, "INT16": 16, "UINT16": 16, "INT32": 32}
BITS |= {"FLOAT4E2M1": 4, "FLOAT8E4M3FN": 8, "FLOAT8E4M3FNUZ": 8, "FLOAT8E5M2": 8, "FLOAT8E5M2FNUZ": 8}
SHAPE = (7, 101, 53)  # over one piece of the recipe, and odd, so that rows begin inside a packed byte
LAYOUTS = {
    "per-tensor": ({}, ()),
    "first-axis": ({"axis": 0}, (7,)),
    "default-axis": ({}, (101,)),
    "last-axis": ({"axis": -1}, (53,)),
    "blocks-in-the-middle": ({"block_size": 16}, (7, 7, 53)),
    "blocks-at-the-end": ({"axis": 2, "block_size": 16}, (7, 101, 4)),
}


def random_bits(rng, name, storage, shape):
    raw_data = rng.bytes(math.ceil(math.prod(shape) * BITS[storage] / 8))
    return TensorProto(name=name, data_type=getattr(TensorProto, storage), dims=shape, raw_data=raw_data)


def weight_model(storage, layout, scale_type, output_type=None):
    rng = np.random.default_rng(0)
    attributes, scale_shape = LAYOUTS[layout]
    scales = rng.uniform(0.001, 2, scale_shape).astype(helper.tensor_dtype_to_np_dtype(scale_type))
    operands = [random_bits(rng, "w", storage, SHAPE), numpy_helper.from_array(scales, "s")]
    if "INT" in storage and storage != "INT32":
        operands.append(random_bits(rng, "p", storage, scale_shape))
    names = [tensor.name for tensor in operands]
    nodes = [
        helper.make_node("DequantizeLinear", names, ["k"], output_dtype=output_type, **attributes),
        helper.make_node("Identity", ["k"], ["y"]),
    ]
    output = helper.make_tensor_value_info("y", output_type or scale_type, SHAPE)
    graph = helper.make_graph(nodes, "g", [], [output], operands)
    return helper.make_model(graph, ir_version=13, opset_imports=[helper.make_opsetid("", 25)])


def assert_weight_is(wanted, folder):
    """A NaN has to be one, whatever its bits."""
    (got,) = initializers(folder / "out.onnx").values()
    assert_identical(np.isnan(wanted), np.isnan(got))
    assert_identical(wanted[~np.isnan(wanted)], got[~np.isnan(got)])


RUNTIME_CASES = [(storage, "default-axis") for storage in BITS if storage != "FLOAT4E2M1"]
RUNTIME_CASES += [(storage, layout) for storage in ("INT4", "UINT8") for layout in LAYOUTS if layout != "default-axis"]


@pytest.mark.parametrize("scale_type", [TensorProto.FLOAT, TensorProto.FLOAT16])
@pytest.mark.parametrize(("storage", "layout"), RUNTIME_CASES)
def test_bits_are_those_of_onnx_runtime(rewrite, tmp_path, storage, layout, scale_type):
    rewrite(weight_model(storage, layout, scale_type), "dequantize-weights")
    assert_weight_is(execute(tmp_path / "in.onnx", {})[0], tmp_path)


@pytest.mark.parametrize(
    ("storage", "scale_type", "output_type"),
    [
        ("FLOAT4E2M1", TensorProto.FLOAT, None),
        ("INT8", TensorProto.BFLOAT16, None),
        ("INT8", TensorProto.FLOAT, TensorProto.FLOAT16),
        ("FLOAT8E4M3FN", TensorProto.FLOAT8E8M0, TensorProto.FLOAT),
    ],
)
def test_types_that_onnx_runtime_lacks_follow_the_reference(rewrite, tmp_path, storage, scale_type, output_type):
    rewrite(weight_model(storage, "blocks-at-the-end", scale_type, output_type), "dequantize-weights")

    # The reference takes no output_dtype, so it computes in float and the result is rounded here.
    model = weight_model(storage, "blocks-at-the-end", scale_type)
    scale = model.graph.initializer[1]
    scale.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(scale).astype(np.float32), scale.name))
    (wanted,) = ReferenceEvaluator(model).run(None, {})
    assert_weight_is(wanted.astype(helper.tensor_dtype_to_np_dtype(output_type or scale_type)), tmp_path)
