"""Hold the types and shapes that a model states against those that its values have when it runs."""

import re

import numpy as np
import onnx
from onnx import helper

from tests.support.runtime import execute


def stated_types(graph):
    """The stated tensor types of outputs and inner values, at every depth, by name."""
    types = {v.name: v.type.tensor_type for v in [*graph.value_info, *graph.output] if v.type.HasField("tensor_type")}
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                types |= stated_types(attribute.g)
    return types


def stated_shape(model, name):
    """Numbers and expressions, with None for an unknown dimension. None if the rank is unknown."""
    tensor = stated_types(model.graph).get(name)
    if tensor is None or not tensor.HasField("shape"):
        return None
    return [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None for dim in tensor.shape.dim]


def run_exposed(model, feeds):
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    names = [name for node in model.graph.node for name in node.output if name]
    exposed.graph.ClearField("output")
    exposed.graph.ClearField("value_info")
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return dict(zip(names, execute(exposed.SerializeToString(), feeds), strict=True))


def taken_nodes(node, values):
    if node.op_type != "If" or node.input[0] not in values:
        return [node]
    branch = helper.get_node_attr_value(node, "then_branch" if values[node.input[0]] else "else_branch")
    constants = [helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in branch.initializer]
    results = zip(branch.output, node.output, strict=True)
    return [
        *constants,
        *branch.node,
        *(helper.make_node("Identity", [inner.name], [outer]) for inner, outer in results),
    ]


def observe(model, feeds):
    """Every value of the main graph and of the If branches that are taken, by name."""
    flat = onnx.ModelProto()
    flat.CopyFrom(model)
    values = run_exposed(flat, feeds)
    while any(node.op_type == "If" and node.input[0] in values for node in flat.graph.node):
        nodes = [taken for node in flat.graph.node for taken in taken_nodes(node, values)]
        flat.graph.CopyFrom(helper.make_graph(nodes, "flat", flat.graph.input, [], flat.graph.initializer))
        values |= run_lifted(flat, feeds)
    return values


def run_lifted(model, feeds):
    """A branch that is not taken may be invalid on what the lifting has made known, so it is hidden from the loader."""
    ready, waiting = [], set()
    for node in model.graph.node:
        if node.op_type == "If" or waiting.intersection(node.input):
            waiting.update(node.output)
        else:
            ready.append(node)
    part = onnx.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import)
    part.graph.CopyFrom(helper.make_graph(ready, "ready", model.graph.input, [], model.graph.initializer))
    return run_exposed(part, feeds)


def bind_symbols(model, feeds):
    sizes = {}
    for value in model.graph.input:
        for dim, size in zip(
            value.type.tensor_type.shape.dim, getattr(feeds.get(value.name), "shape", ()), strict=False
        ):
            if dim.dim_param and dim.dim_param != "?":
                sizes.setdefault(dim.dim_param, size)
    return sizes


def broadcast(*sizes):
    return next((size for size in sizes if size != 1), 1)


def float_product(size, factor):
    return int(np.float32(size) * np.float32(factor))


def evaluate(expression, sizes):
    """The value of a stated dimension. None if it has a symbol that no input has."""
    functions = {
        "min": min,
        "max": max,
        "int": int,
        "broadcast": broadcast,
        "float_product": float_product,
        "__builtins__": {},
    }
    text = re.sub(r"[A-Za-z_][\w.]*", lambda word: str(sizes.get(word[0], word[0])), expression)
    try:
        return eval(text, functions)
    except (NameError, SyntaxError):
        return None


def wrong_claims(model, values, sizes):
    """A line for each stated element type, rank or dimension that differs from the observed value's."""
    faults = []
    for name, tensor in stated_types(model.graph).items():
        if not hasattr(values.get(name), "shape"):
            continue
        value = values[name]
        if tensor.elem_type != helper.np_dtype_to_tensor_dtype(value.dtype):
            faults.append(f"{name} is {value.dtype}")
        claimed = [
            dim.dim_value if dim.HasField("dim_value") else evaluate(dim.dim_param, sizes) for dim in tensor.shape.dim
        ]
        agrees = len(claimed) == value.ndim and all(c in (None, s) for c, s in zip(claimed, value.shape, strict=True))
        if tensor.HasField("shape") and not agrees:
            faults.append(
                f"{name} is {value.shape}, not {claimed} ({helper.printable_type(onnx.TypeProto(tensor_type=tensor))})"
            )
    return faults


def assert_sound(original, inferred, feeds):
    """Returns the observed values."""
    values = observe(original, feeds)
    assert not wrong_claims(inferred, values, bind_symbols(inferred, feeds))
    return values
