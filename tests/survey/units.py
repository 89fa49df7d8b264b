"""Turn a model of one node into a Q/DQ unit, as a quantizer would after calibrating on one input."""

import numpy as np
from onnx import helper, numpy_helper


def parameters(name, numbers, dtype):
    low, high = min(numbers.min(), 0), max(numbers.max(), 1e-3)
    scale = np.float32((high - low) / np.iinfo(dtype).max)
    return {f"{name}_scale": scale, f"{name}_zero": np.round(-low / scale).astype(dtype)}


def pair(source, result, names):
    return [
        helper.make_node("QuantizeLinear", [source, *names], [f"{result}_q"]),
        helper.make_node("DequantizeLinear", [f"{result}_q", *names], [result]),
    ]


def quantize_unit(graph, values, dtype):
    """`values` has the numbers of the inputs, weights and outputs. Weights get 8 bits."""
    (node,) = graph.node
    weights = {tensor.name for tensor in graph.initializer}
    before, after = [], []
    for ports, pairs in ((node.input, before), (node.output, after)):
        for index, name in enumerate(ports):
            if name not in values or values[name].dtype != np.float32:
                continue
            own = parameters(name, values[name], np.uint8 if name in weights else dtype)
            graph.initializer.extend(numpy_helper.from_array(np.asarray(data), key) for key, data in own.items())
            ports[index] = f"{name}_inside"
            pairs += pair(name, ports[index], own) if pairs is before else pair(ports[index], name, own)
    nodes = [*before, graph.node.pop(), *after]
    graph.node.extend(nodes)
