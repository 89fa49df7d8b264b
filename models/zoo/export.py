"""Export models of the zoo into a folder. It runs in the environment of `./dev bench-python export`."""

import sys
from pathlib import Path
from typing import Any

import deform_conv2d_onnx_exporter
import numpy as np
import torch
from torch import nn

from models.zoo.architectures import ARCHITECTURES, Inputs


def imitate_training(model: nn.Module, inputs: Inputs) -> None:
    """Fresh norms and biases are ones and zeros, which fold away, and with fresh statistics the signal dies out."""
    for parameter in model.parameters():
        if parameter.ndim == 1 or parameter.std() == 0:
            parameter += 0.1 * torch.randn_like(parameter)
    if norms := [layer for layer in model.eval().modules() if isinstance(layer, nn.BatchNorm2d)]:
        for norm in norms:
            norm.train().momentum = None
        model(*(torch.randn(8, *tensor.shape[1:]) for tensor in inputs.values()))
        for norm in norms:
            norm.eval().running_var.clamp_(min=1e-2)


def export(folder: Path, name: str) -> None:
    architecture, _, exporter = name.rpartition("-")
    torch.manual_seed(0)
    model, inputs = ARCHITECTURES[architecture]()
    with torch.no_grad():
        imitate_training(model, inputs)
    options: dict[str, Any] = {"external_data": False} if exporter == "dynamo" else {"opset_version": 17}
    if exporter == "script" and architecture != "deformable-decoder":
        options["dynamic_axes"] = {key: {0: "batch"} for key in inputs}
    torch.onnx.export(
        model,
        tuple(inputs.values()),
        folder / f"{name}.onnx",
        input_names=list(inputs),
        dynamo=exporter == "dynamo",
        verbose=False,
        **options,
    )
    # Written last, so that it marks a finished export.
    np.savez(folder / f"{name}.npz", **{key: value.numpy() for key, value in inputs.items()})


def main(folder: str, *names: str) -> None:
    # The package looks for this class where PyTorch no longer keeps it.
    deform_conv2d_onnx_exporter.JitScalarType = torch.onnx._internal.torchscript_exporter._type_utils.JitScalarType
    deform_conv2d_onnx_exporter.register_deform_conv2d_onnx_op()
    for name in names:
        export(Path(folder), name)


if __name__ == "__main__":
    main(*sys.argv[1:])
