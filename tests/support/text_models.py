"""Build models from ONNX text syntax, with shorthands for wide nodes and weights."""

import re

import numpy as np
import onnx
from onnx import helper, numpy_helper


def expand_run(match):
    stem, count = match[1], int(match[2])
    items = [stem if stem.isdigit() else f"{stem}{index}" for index in range(abs(count))]
    return ", ".join(items if count > 0 else items[::-1])


def fill_weights(graph):
    rng = np.random.default_rng(1)
    for value in [v for v in graph.input if v.name.startswith(("w_", "p_"))]:
        tensor = value.type.tensor_type
        shape = [dim.dim_value for dim in tensor.shape.dim]
        data = rng.uniform(0.5, 1.5, shape) if value.name.startswith("p_") else rng.standard_normal(shape)
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        graph.initializer.append(numpy_helper.from_array(np.asarray(data, dtype), value.name))
        graph.input.remove(value)


def build_model(text, opset=17):
    """`$o*3` is `o0, o1, o2`, `$o*-3` the reverse, and `$2*3` is `2, 2, 2`.

    Inputs named `w_*` become random initializers, and `p_*` positive ones. `opset` serves a text without a header.
    """
    text = re.sub(r"\$(\w+)\*(-?\d+)", expand_run, text)
    if not text.lstrip().startswith("<"):
        text = f'<ir_version: 10, opset_import: ["" : {opset}]>\n{text}'
    model = onnx.parser.parse_model(text)
    fill_weights(model.graph)
    return model


def save_external(model, path, location="weights.bin"):
    """Save a copy with every initializer, however small, in one data file."""
    stored = onnx.ModelProto.FromString(model.SerializeToString())
    for tensor in stored.graph.initializer:  # only raw_data is moved out
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor), tensor.name))
    onnx.save(stored, path, save_as_external_data=True, location=location, size_threshold=0)
