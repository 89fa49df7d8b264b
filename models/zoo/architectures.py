"""Published architectures at small sizes, each with one set of inputs."""

from collections.abc import Callable
from typing import Any

import torch
import transformers as hf
from torch import nn
from torchvision import models as vision
from torchvision.ops import DeformConv2d

Inputs = dict[str, torch.Tensor]
Example = tuple[nn.Module, Inputs]
SMALL = {"hidden_size": 192, "num_hidden_layers": 3, "num_attention_heads": 3, "intermediate_size": 768}


class Call(nn.Module):
    """Gives a model positional inputs and plain tensors as outputs."""

    def __init__(self, model: nn.Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.call(self.model, *inputs)


class DeformableDecoder(nn.Module):
    """What keeps BiRefNet off WebGPU: an image cut into 32 x 32 patches, and a modulated deformable convolution."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3 * 32 * 32, 16, 1)
        self.offset, self.gain = nn.Conv2d(16, 18, 3, padding=1), nn.Conv2d(16, 9, 3, padding=1)
        self.deform = DeformConv2d(16, 16, 3, padding=1)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        patches = [patch for column in image.split(4, dim=3) for patch in column.split(4, dim=2)]
        features = self.stem(torch.cat(patches, dim=1)).view(1, 16, 4, 4)
        return self.deform(features, 4 * self.offset(features), 2 * self.gain(features).sigmoid())


def hidden(model: nn.Module, *inputs: torch.Tensor) -> torch.Tensor:
    return model(*inputs).last_hidden_state


def image_model(model: nn.Module, size: int, call: Callable[..., Any] = lambda m, x: m(x)) -> Example:
    return Call(model, call), {"image": torch.randn(1, 3, size, size)}


def text_model(model: nn.Module, length: int = 32) -> Example:
    mask = torch.ones(1, length, dtype=torch.int64)
    mask[0, -3:] = 0
    return Call(model, hidden), {"input_ids": torch.randint(5, 2000, (1, length)), "attention_mask": mask}


def llama_step() -> Example:
    """One decoding step with a key-value cache, grouped-query attention and rotary embeddings."""
    config = hf.LlamaConfig(
        vocab_size=4096,
        hidden_size=256,
        intermediate_size=688,
        num_hidden_layers=2,
        num_attention_heads=8,
        num_key_value_heads=2,
    )

    def step(model: nn.Module, ids: torch.Tensor, mask: torch.Tensor, *past: torch.Tensor) -> Any:
        cache = hf.DynamicCache()
        for layer in range(2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = model(input_ids=ids, attention_mask=mask, past_key_values=cache).logits
        return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))

    inputs = {"input_ids": torch.randint(5, 2000, (1, 4)), "attention_mask": torch.ones(1, 20, dtype=torch.int64)}
    inputs |= {f"past_{i}_{kind}": torch.randn(1, 2, 16, 32) for i in range(2) for kind in ("key", "value")}
    return Call(hf.LlamaForCausalLM(config), step), inputs


def rt_detr() -> Example:
    backbone = hf.RTDetrResNetConfig(
        depths=[1, 1, 1, 1],
        layer_type="basic",
        embedding_size=16,
        hidden_sizes=[16, 32, 64, 128],
        out_indices=[2, 3, 4],
    )
    # With every position a query, rounding cannot change which ones TopK picks; the mean hides their order.
    config = hf.RTDetrConfig(
        backbone_config=backbone,
        encoder_in_channels=[32, 64, 128],
        encoder_hidden_dim=64,
        d_model=64,
        decoder_in_channels=[64] * 3,
        encoder_ffn_dim=128,
        decoder_ffn_dim=128,
        decoder_layers=2,
        num_queries=84,
        initializer_range=0.05,
    )
    return image_model(hf.RTDetrForObjectDetection(config), 64, lambda m, x: m(x).logits.mean(1))


def whisper_encoder() -> Example:
    config = hf.WhisperConfig(
        d_model=192,
        encoder_layers=2,
        encoder_attention_heads=3,
        encoder_ffn_dim=768,
        decoder_layers=1,
        max_source_positions=100,
    )
    return Call(hf.WhisperModel(config).encoder, hidden), {"features": torch.randn(1, 80, 200)}


ARCHITECTURES: dict[str, Callable[[], Example]] = {
    "mobilenet-v3": lambda: image_model(vision.mobilenet_v3_small(), 128),
    "shufflenet": lambda: image_model(vision.shufflenet_v2_x0_5(), 128),
    "lraspp": lambda: image_model(
        vision.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None), 96, lambda m, x: m(x)["out"]
    ),
    "convnext": lambda: image_model(
        hf.ConvNextV2Model(hf.ConvNextV2Config(hidden_sizes=[24, 48, 96, 192], depths=[1, 1, 2, 1])), 128, hidden
    ),
    "swin": lambda: image_model(vision.SwinTransformer([4, 4], 24, [2, 2, 2], [3, 6, 12], [7, 7]), 112),
    "segformer": lambda: image_model(
        hf.SegformerForSemanticSegmentation(hf.SegformerConfig(depths=[1, 1, 1, 1], decoder_hidden_size=64)),
        128,
        lambda m, x: m(x).logits,
    ),
    "dinov2": lambda: image_model(hf.Dinov2Model(hf.Dinov2Config(**SMALL, image_size=140)), 112, hidden),
    "rt-detr": rt_detr,
    "deformable-decoder": lambda: image_model(DeformableDecoder(), 128),
    "deberta": lambda: text_model(
        hf.DebertaV2Model(
            hf.DebertaV2Config(
                **SMALL, vocab_size=4096, relative_attention=True, position_buckets=32, pos_att_type=["p2c", "c2p"]
            )
        )
    ),
    "t5-encoder": lambda: text_model(
        hf.T5EncoderModel(hf.T5Config(vocab_size=4096, d_model=192, d_ff=768, num_layers=3, num_heads=3))
    ),
    "llama-step": llama_step,
    "whisper-encoder": whisper_encoder,
    "wav2vec2": lambda: (
        Call(hf.Wav2Vec2Model(hf.Wav2Vec2Config(**SMALL, conv_dim=[64] * 7)), hidden),
        {"audio": torch.randn(1, 8000)},
    ),
}
