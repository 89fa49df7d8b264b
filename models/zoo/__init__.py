"""The zoo: published architectures as PyTorch's two exporters write them, with seeded random weights.

ARCHITECTURE-script has opset 17 and a dynamic batch, and ARCHITECTURE-dynamo is static.
"""

import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parent.parent.parent
CACHE = ROOT / ".cache" / "zoo"

# The keys of architectures.py, which cannot be imported without PyTorch.
CONVOLUTIONAL = ("mobilenet-v3", "shufflenet", "lraspp", "convnext", "deformable-decoder")
ATTENTIVE = (
    "swin",
    "segformer",
    "dinov2",
    "rt-detr",
    "deberta",
    "t5-encoder",
    "llama-step",
    "whisper-encoder",
    "wav2vec2",
)
NOT_EXPORTABLE = {"t5-encoder-dynamo", "deformable-decoder-dynamo"}
NAMES = sorted({f"{a}-{e}" for a in CONVOLUTIONAL + ATTENTIVE for e in ("script", "dynamo")} - NOT_EXPORTABLE)


def path_of(name: str) -> Path:
    return CACHE / f"{name}.onnx"


def feeds_of(name: str) -> dict[str, Any]:
    return dict(np.load(CACHE / f"{name}.npz"))


def export_missing(names: Iterable[str]) -> None:
    """Installs PyTorch on first use."""
    if missing := [name for name in names if not (CACHE / f"{name}.npz").exists()]:
        CACHE.mkdir(parents=True, exist_ok=True)
        python = subprocess.check_output([ROOT / "dev", "bench-python", "export"], text=True).strip()
        subprocess.run([python, "-m", "models.zoo.export", CACHE, *missing], cwd=ROOT, check=True)
