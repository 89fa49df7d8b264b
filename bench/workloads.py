"""The synthetic models that the speed and memory targets are stated on."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

CACHE = Path(__file__).parent.parent / ".cache" / "bench"
MIB = 1 << 20


def wide_split_model(blocks: int, weight_mib: int = 0) -> onnx.ModelProto:
    """A chain of blocks: Split into 32, Relu on each part, Concat in reverse, MatMul if weighted."""
    rng = np.random.default_rng(0)
    width = 32 * max(1, round((weight_mib * MIB / 4 / blocks) ** 0.5 / 32))
    sizes = numpy_helper.from_array(np.full(32, width // 32, np.int64))
    nodes, weights, value = [], [], "x"
    for b in range(blocks):
        parts = [f"b{b}/part{i}" for i in range(32)]
        nodes.append(helper.make_node("Constant", [], [f"b{b}/sizes"], value=sizes))
        nodes.append(helper.make_node("Split", [value, f"b{b}/sizes"], parts, f"b{b}/Split", axis=1))
        nodes += [helper.make_node("Relu", [p], [f"{p}/relu"]) for p in parts]
        value = f"b{b}/joined"
        nodes.append(helper.make_node("Concat", [f"{p}/relu" for p in parts[::-1]], [value], axis=1))
        if weight_mib:
            weight = rng.standard_normal((width, width), np.float32) * np.float32((2 / width) ** 0.5)
            weights.append(numpy_helper.from_array(weight, f"b{b}/w"))
            nodes.append(helper.make_node("MatMul", [value, f"b{b}/w"], [f"b{b}/out"]))
            value = f"b{b}/out"
    io = [helper.make_tensor_value_info(n, TensorProto.FLOAT, ["N", width]) for n in ("x", value)]
    graph = helper.make_graph(nodes, "wide_split", io[:1], io[1:], weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def conv_chain_model(blocks: int) -> onnx.ModelProto:
    """A chain of Conv, BatchNormalization, Relu with 512 channels: every weight is rewritten."""
    rng, channels = np.random.default_rng(0), 512
    nodes, weights, value = [], [], "x"
    for b in range(blocks):
        kernel = rng.standard_normal((channels, channels, 3, 3), np.float32) * np.float32(0.015)
        weights.append(numpy_helper.from_array(kernel, f"w{b}"))
        stats = [f"{name}{b}" for name in ("scale", "bias", "mean", "var")]
        for name, (low, high) in zip(stats, [(0.9, 1.9), (-0.1, 0.1), (-0.1, 0.1), (0.5, 1.5)], strict=True):
            weights.append(numpy_helper.from_array(rng.uniform(low, high, channels).astype("f"), name))
        nodes.append(helper.make_node("Conv", [value, f"w{b}"], [f"conv{b}"], pads=[1] * 4))
        nodes.append(helper.make_node("BatchNormalization", [f"conv{b}", *stats], [f"norm{b}"]))
        nodes.append(helper.make_node("Relu", [f"norm{b}"], [value := f"relu{b}"]))
    shape: list[str | int] = ["N", channels, 8, 8]
    io = [helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n in ("x", value)]
    graph = helper.make_graph(nodes, "conv_chain", io[:1], io[1:], weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


WORKLOADS: dict[str, Callable[[], onnx.ModelProto]] = {
    "split59-200mb": lambda: wide_split_model(59, 200),
    "split59-1gb": lambda: wide_split_model(59, 1024),
    "split59-3gb-external": lambda: wide_split_model(59, 3072),
    "nodes-10k": lambda: wide_split_model(286),
    "nodes-100k": lambda: wide_split_model(2860),
    "conv-500mb": lambda: conv_chain_model(56),
}


def ensure_workload(name: str, cache: Path) -> Path:
    """The model's path, in a folder that holds it and its data file alone. Generates it on first use."""
    folder = cache / name
    if not folder.exists():
        # Written aside, so that an interrupted run leaves no half of a workload to be measured later.
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            staged = Path(scratch) / name
            staged.mkdir()
            external = name.endswith("-external")
            onnx.save(WORKLOADS[name](), staged / "model.onnx", save_as_external_data=external, location="model.data")
            staged.rename(folder)
    return folder / "model.onnx"
