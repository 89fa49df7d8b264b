"""What -O --float16 has to do to a real model."""

import json

import numpy as np
import onnx

from tests.support.graphs import all_nodes, interface, op_counts
from tests.support.promises import assert_settled
from tests.support.runtime import default_session

FLAGS = ["-O", "--float16"]


def relative_error(want, got):
    """The largest difference, as a share of the original's largest magnitude."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    return float(np.abs(got - want).max() / np.abs(want).max())


def tensor_bytes(model):
    attributes = [attribute for node in all_nodes(model) for attribute in node.attribute]
    graphs = [model.graph, *(attribute.g for attribute in attributes)]
    tensors = [
        *(attribute.t for attribute in attributes),
        *(tensor for graph in graphs for tensor in graph.initializer),
    ]
    return sum(tensor.ByteSize() for tensor in tensors)


def assert_halved_and_close(tool, source, all_feeds, target):
    report = json.loads(tool(source, target, *FLAGS, "--report", "-").stdout)
    original, result = onnx.load(source), onnx.load(target)
    onnx.checker.check_model(result, full_check=True)
    assert interface(result) == interface(original)
    assert_settled(tool, target, FLAGS)

    before, after = default_session(source), default_session(target)
    pairs = [pair for feeds in all_feeds for pair in zip(before.run(None, feeds), after.run(None, feeds), strict=True)]
    error = np.max([relative_error(*pair) for pair in pairs])
    size = report["after"]["bytes"] / report["before"]["bytes"]
    print(f"| `{source.stem}` | {size:.1%} | {error:.2%} | {op_counts(result)['Cast']} |")
    assert error <= 0.03
    tool(source, optimized := target.with_name("optimized.onnx"), "-O")  # It may add constants, such as Swin's masks.
    assert tensor_bytes(result) <= 0.53 * max(tensor_bytes(original), tensor_bytes(onnx.load(optimized)))
