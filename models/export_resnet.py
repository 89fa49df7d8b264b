"""Export a ResNet from PyTorch with its BatchNormalization nodes, which the exporter would otherwise fold.

It needs torch, torchvision and onnx, which `./dev bench-python export` installs. The weights are random.
"""

import argparse
import importlib
from pathlib import Path
from typing import Any


def seeded_resnet(architecture: str) -> Any:
    # By name, so that the project's type check does not need them.
    torch, zoo = importlib.import_module("torch"), importlib.import_module("torchvision.models")
    torch.manual_seed(0)
    model = zoo.get_model(architecture, weights=None)
    for norm in (module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)):
        torch.nn.init.uniform_(norm.weight, 0.5, 1.5)
        torch.nn.init.normal_(norm.bias, std=0.1)
        norm.momentum = None  # so that one batch sets the running statistics
    with torch.no_grad():
        model.train()(torch.randn(4, 3, 224, 224))
    return model.eval()


def export(architecture: str, target: Path) -> None:
    torch = importlib.import_module("torch")
    torch.onnx.export(
        seeded_resnet(architecture),
        (torch.zeros(1, 3, 224, 224),),
        target,
        input_names=["x"],
        output_names=["logits"],
        dynamic_axes={"x": {0: "N"}, "logits": {0: "N"}},
        opset_version=17,
        do_constant_folding=False,
        dynamo=False,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path, help="the .onnx file to write")
    parser.add_argument("--architecture", default="resnet50", help="torchvision's name (default: %(default)s)")
    args = parser.parse_args()
    export(args.architecture, args.target)
