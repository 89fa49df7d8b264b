"""Export one of the benchmark's PyTorch models with the TorchScript exporter and its defaults.

The weights are seeded and random. The transformers have the depth of ViT-Base and GPT-2 at a quarter of the width.
It runs in the environment of `./dev bench-python export`.
"""

import argparse
import importlib
from pathlib import Path
from typing import Any

from models.export_resnet import seeded_resnet

LAYERS, WIDTH, HEADS = 12, 192, 3
VOCABULARY = 8192
BATCH, BATCH_AND_SEQUENCE = {0: "batch"}, {0: "batch", 1: "sequence"}

# By name, so that the project's type check does not need them.
torch, transformers = importlib.import_module("torch"), importlib.import_module("transformers")


def export(model: Any, inputs: dict[str, Any], dynamic_axes: dict[int, str], target: Path) -> None:
    torch.onnx.export(
        model.eval(),
        (),
        target,
        kwargs=inputs,
        input_names=list(inputs),
        output_names=["logits"],
        dynamic_axes=dict.fromkeys([*inputs, "logits"], dynamic_axes),
        opset_version=17,
        dynamo=False,
    )


def with_distinct_weights(model: Any) -> Any:
    """A new model's biases are all zero and its norms all one, which an optimizer could drop or merge."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.05 * torch.randn_like(parameter))
    return model


def export_resnet(target: Path) -> None:
    export(seeded_resnet("resnet50"), {"x": torch.zeros(2, 3, 224, 224)}, BATCH, target)


def export_vit(target: Path) -> None:
    config = transformers.ViTConfig(
        num_hidden_layers=LAYERS,
        hidden_size=WIDTH,
        num_attention_heads=HEADS,
        intermediate_size=4 * WIDTH,
        num_labels=1000,
    )
    model = with_distinct_weights(transformers.ViTForImageClassification(config))
    export(model, {"pixel_values": torch.zeros(2, 3, 224, 224)}, BATCH, target)


def export_gpt2(target: Path) -> None:
    config = transformers.GPT2Config(n_layer=LAYERS, n_embd=WIDTH, n_head=HEADS, vocab_size=VOCABULARY, use_cache=False)
    model = with_distinct_weights(transformers.GPT2LMHeadModel(config))
    ids = torch.randint(VOCABULARY, (2, 16))
    export(model, {"input_ids": ids, "attention_mask": torch.ones_like(ids)}, BATCH_AND_SEQUENCE, target)


EXPORTERS = {"resnet-50": export_resnet, "vit": export_vit, "gpt-2": export_gpt2}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=EXPORTERS)
    parser.add_argument("target", type=Path, help="the .onnx file to write")
    args = parser.parse_args()
    torch.manual_seed(0)
    EXPORTERS[args.name](args.target)
