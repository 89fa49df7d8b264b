"""Quantize a model, or a probe of one node, after calibrating on one input."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize
from onnxruntime.quantization.execution_providers.qnn import get_qnn_qdq_config, qnn_preprocess_model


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


class OneInput(CalibrationDataReader):
    def __init__(self, feeds):
        self.rest = iter([feeds])

    def get_next(self):
        return next(self.rest, None)


def quantize_for_htp(path, feeds, activations):
    """In place, as ONNX Runtime's manual for the provider has it."""
    kind = {"uint8": QuantType.QUInt8, "uint16": QuantType.QUInt16}[activations]
    model = onnx.load(path)
    del model.metadata_props[:]  # The next step fails on any.
    onnx.save(model, path)
    qnn_preprocess_model(path, path, fuse_layernorm=True)
    quantize(path, path, get_qnn_qdq_config(path, OneInput(feeds), activation_type=kind))
