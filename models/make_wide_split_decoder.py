"""Write wide_split_decoder.onnx, an image decoder whose Splits are too wide for WebGPU.

Each stage cuts the image into 32 strips and stacks them as channels, which is how torch.split
and torch.cat are exported: one Split of 32 outputs, with its sizes in a Constant node.
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

STRIPS = 32
IMAGE_SIZE = 64
CHANNELS = 3
STAGE_AXES = (3, 2, 3)


def stage_weight(stage: int) -> TensorProto:
    """Arbitrary values from integer arithmetic, which unlike a random stream no NumPy release changes."""
    width = CHANNELS * STRIPS
    values = (np.arange(width * width) ** 2 + stage) % 251 - 125
    return numpy_helper.from_array(
        (values / 512).astype(np.float32).reshape(width, width, 1, 1), f"stage{stage}/weight"
    )


def restack(name: str, source: str, length: int, from_axis: int, to_axis: int) -> list[onnx.NodeProto]:
    """Cut `source` into strips along one axis and join them along another, as the value `name`."""
    sizes = numpy_helper.from_array(np.full(STRIPS, length // STRIPS, np.int64))
    strips = [f"{name}/strip{index}" for index in range(STRIPS)]
    return [
        helper.make_node("Constant", [], [f"{name}/sizes"], f"{name}/Constant", value=sizes),
        helper.make_node("Split", [source, f"{name}/sizes"], strips, f"{name}/Split", axis=from_axis),
        helper.make_node("Concat", strips, [name], f"{name}/Concat", axis=to_axis),
    ]


def stage_nodes(name: str, source: str, axis: int) -> list[onnx.NodeProto]:
    return [
        *restack(f"{name}/stacked", source, IMAGE_SIZE, axis, 1),
        helper.make_node("Conv", [f"{name}/stacked", f"{name}/weight"], [f"{name}/mixed"], f"{name}/Conv"),
        helper.make_node("Relu", [f"{name}/mixed"], [f"{name}/active"], f"{name}/Relu"),
        *restack(name, f"{name}/active", CHANNELS * STRIPS, 1, axis),
    ]


def make_decoder() -> onnx.ModelProto:
    nodes, value = [], "image"
    for stage, axis in enumerate(STAGE_AXES):
        nodes += stage_nodes(f"stage{stage}", value, axis)
        value = f"stage{stage}"
    nodes.append(helper.make_node("Sigmoid", [value], ["mask"], "Sigmoid"))
    shape: list[str | int] = ["batch", CHANNELS, IMAGE_SIZE, IMAGE_SIZE]
    image, mask = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in ("image", "mask"))
    weights = [stage_weight(stage) for stage in range(len(STAGE_AXES))]
    graph = helper.make_graph(nodes, "wide_split_decoder", [image], [mask], weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=Path(__file__).with_name("wide_split_decoder.onnx"))
    onnx.save(make_decoder(), parser.parse_args().output)


if __name__ == "__main__":
    main()
