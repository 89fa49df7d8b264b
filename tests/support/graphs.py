"""Read-only questions about a model's structure."""

from collections import Counter

import onnx


def all_nodes(scope):
    """The nodes of a model, graph or function, at every depth."""
    if isinstance(scope, onnx.ModelProto):
        for body in (scope.graph, *scope.functions):
            yield from all_nodes(body)
        return
    for node in scope.node:
        yield node
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from all_nodes(attribute.g)


def op_counts(scope):
    """Nodes per operator at every depth; `nodes` is the total without Constant."""
    counts = Counter(node.op_type for node in all_nodes(scope))
    counts["nodes"] = counts.total() - counts["Constant"]
    return counts


def widest(scope, operators, side):
    """The most inputs or outputs (`side` is "input" or "output") on a node of one of the operators."""
    return max((len(getattr(node, side)) for node in all_nodes(scope) if node.op_type in operators), default=0)


def required_inputs(model):
    """The graph inputs that have no default."""
    defaults = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in defaults]


def interface(model):
    """Names and element types that a caller sees. Before IR 4 every initializer is listed as an input."""
    inputs = required_inputs(model) if model.ir_version < 4 else model.graph.input
    return [[(v.name, v.type.tensor_type.elem_type) for v in values] for values in (inputs, model.graph.output)]


def inner_constants(graph):
    """The Constant nodes, at every depth, that are not an output of their graph."""
    outputs = {value.name for value in graph.output}
    found = [node for node in graph.node if node.op_type == "Constant" and node.output[0] not in outputs]
    subgraphs = [attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")]
    return found + [node for subgraph in subgraphs for node in inner_constants(subgraph)]
