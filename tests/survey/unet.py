"""Write a U-Net with Splits, per-channel affine steps and BatchNormalization into the folder that is named."""

import sys
from pathlib import Path

import numpy as np
import onnx

from tests.support.text_models import build_model

SIDE = 256
WIDTHS = (32, 64, 128)


def block(name, source, inputs, width):
    """Its weights and its nodes. One Conv makes two halves, of which each gets its own gain and shift."""
    conv = "Conv <kernel_shape = [3, 3], pads = [1, 1, 1, 1]>"
    weights = [f"float[{2 * width}, {inputs}, 3, 3] w_{name}_in", f"float[{width}, {width}, 3, 3] w_{name}_out"]
    weights += [f"float[1, {width}, 1, 1] w_{name}_{part}" for part in ("g0", "s0", "g1", "s1")]
    weights += [f"float[{width}] p_{name}_{part}" for part in ("scale", "bias", "mean", "variance")]
    nodes = f"{name}_c = {conv} ({source}, w_{name}_in)  ${name}_h*2 = Split <axis = 1> ({name}_c)\n"
    for i in (0, 1):
        nodes += f"{name}_m{i} = Mul ({name}_h{i}, w_{name}_g{i})  {name}_a{i} = Add ({name}_m{i}, w_{name}_s{i})\n"
    nodes += f"""{name}_r = Relu ({name}_a0)  {name}_o = {conv} ({name}_r, w_{name}_out)
        {name}_s = Add ({name}_o, {name}_a1)
        {name}_n = BatchNormalization ({name}_s, p_{name}_scale, p_{name}_bias, p_{name}_mean, p_{name}_variance)
        {name} = Relu ({name}_n)\n"""
    return weights, nodes


def split_unet():
    parts, source, channels = [], "x", 3
    for level, width in enumerate(WIDTHS):
        parts.append(block(f"down{level}", source, channels, width))
        source, channels = f"pool{level}", width
        parts.append(([], f"{source} = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (down{level})\n"))
    for level, width in reversed(list(enumerate(WIDTHS))):
        resize = f'big{level} = Resize <mode = "linear"> ({source}, , twice)'
        parts.append(([], f"{resize}  both{level} = Concat <axis = 1> (big{level}, down{level})\n"))
        parts.append(block(f"up{level}", f"both{level}", channels + width, width))
        source, channels = f"up{level}", width
    weights = ", ".join(weight for own, _ in parts for weight in own)
    return build_model(
        f"""g (float[1, 3, {SIDE}, {SIDE}] x, {weights}) => (float[1, {channels}, {SIDE}, {SIDE}] {source})
        <float[4] twice = {{1, 1, 2, 2}}> {{ {"".join(nodes for _, nodes in parts)} }}"""
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    onnx.save(split_unet(), folder / "unet.onnx")
    np.savez(folder / "unet.npz", x=np.random.default_rng(0).normal(size=(1, 3, SIDE, SIDE)).astype(np.float32))
