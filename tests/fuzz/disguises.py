"""Interface edits. The tool gets a disguised model, and flags that turn it back into the case's own."""

import random
from collections.abc import Iterator

import onnx
from onnx import helper, numpy_helper

from tests.support.graphs import all_nodes, required_inputs

Flags = list[str]


def names(values: list[onnx.ValueInfoProto]) -> str:
    return ",".join(value.name for value in values)


def subgraphs(model: onnx.ModelProto) -> Iterator[onnx.GraphProto]:
    return (attribute.g for node in all_nodes(model.graph) for attribute in node.attribute if attribute.HasField("g"))


def hide_output(_: random.Random, model: onnx.ModelProto) -> Flags:
    if len(model.graph.output) < 2:
        return []
    model.graph.value_info.append(model.graph.output.pop())
    return ["--add-output", model.graph.value_info[-1].name]


def wrap(_: random.Random, model: onnx.ModelProto) -> Flags:
    """In a node before each input and one behind each output."""
    graph, inputs = model.graph, required_inputs(model)
    if not inputs or (model.ir_version >= 4 and len(inputs) < len(graph.input)):
        return []
    flags = ["--inputs", names(inputs), "--outputs", names(list(graph.output))]
    graph.value_info.extend([*inputs, *graph.output])
    for value in inputs:
        graph.node.insert(0, helper.make_node("Identity", [f"outer_{value.name}"], [value.name]))
    for value in graph.output:
        graph.node.append(helper.make_node("Identity", [value.name], [f"outer_{value.name}"]))
    for value in (*inputs, *graph.output):
        value.name = f"outer_{value.name}"
    return flags


def rename_input(_: random.Random, model: onnx.ModelProto) -> Flags:
    if not (inputs := required_inputs(model)):
        return []
    name, alias = inputs[0].name, "in:put=0,"
    for node in all_nodes(model.graph):
        node.input[:] = [alias if each == name else each for each in node.input]
    for graph in (model.graph, *subgraphs(model)):
        for value in (*graph.input, *graph.output, *graph.value_info):
            value.name = alias if value.name == name else value.name
    return ["--rename", f"{alias}={name}"]


def declare(tensor: onnx.TensorProto) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)


def list_weights(_: random.Random, model: onnx.ModelProto) -> Flags:
    if model.ir_version < 4 or len(required_inputs(model)) < len(model.graph.input):
        return []
    model.graph.input.extend(map(declare, model.graph.initializer))
    return ["--freeze-defaults"]


def open_constant(rng: random.Random, model: onnx.ModelProto) -> Flags:
    listed = {value.name for value in model.graph.input}
    fit = [t for t in model.graph.initializer if t.name not in listed and 0 < numpy_helper.to_array(t).size < 20]
    fit = [t for t in fit if numpy_helper.to_array(t).dtype.kind in "biuf"]  # No packed type can be written.
    if not fit:
        return []
    tensor = rng.choice(fit)
    numbers = ",".join(str(number).lower() for number in numpy_helper.to_array(tensor).ravel().tolist())
    model.graph.input.append(declare(tensor))
    model.graph.initializer.remove(tensor)
    return ["--input-value", f"{tensor.name}={numbers}"]


def integer_lists(model: onnx.ModelProto) -> list[list[int]]:
    attributes = [attribute for node in all_nodes(model) for attribute in node.attribute]
    stored = [tensor for graph in (model.graph, *(each.g for each in attributes)) for tensor in graph.initializer]
    tensors = [t for t in (*stored, *(each.t for each in attributes)) if t.data_type == onnx.TensorProto.INT64]
    return [*(list(each.ints) for each in attributes), *(numpy_helper.to_array(t).ravel().tolist() for t in tensors)]


def fix_size(rng: random.Random, model: onnx.ModelProto) -> Flags:
    """A graph that was written for any size has to work for any size again, or be refused."""
    shapes = {value.name: value.type.tensor_type.shape.dim for value in required_inputs(model)}
    dims = [dim for shape in shapes.values() for dim in shape]
    if not all(dim.WhichOneof("value") for dim in dims) or not (dynamic := [d.dim_param for d in dims if d.dim_param]):
        return []
    symbol, size, flags = rng.choice(dynamic), rng.choice([1, 1, 2, 4]), []
    if any(size in sizes and -1 in sizes for sizes in integer_lists(model)):
        return []  # Fixed at that size, `[size, -1]` would not say whether it means the batch.
    for name, shape in shapes.items():
        if any(dim.dim_param == symbol for dim in shape):
            flags += ["--input-shape", f"{name}:{','.join(symbol if d.dim_param == symbol else '?' for d in shape)}"]
    for dim in dims:
        if dim.dim_param == symbol:
            dim.dim_value = size
    return flags


def disguise(rng: random.Random, model: onnx.ModelProto, has_pins: bool) -> tuple[onnx.ModelProto | None, Flags]:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    edits = [hide_output, wrap, rename_input, list_weights, open_constant] + [fix_size] * (0 if has_pins else 2)
    flags = rng.choice(edits)(rng, copy)
    return copy if flags else None, flags
