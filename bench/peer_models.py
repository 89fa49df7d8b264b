"""The models on which -O meets its peers: those of the manifest, and three exports from PyTorch."""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from bench import workloads
from models import fetch

ROOT = Path(__file__).parent.parent
EXPORTS = ("resnet-50", "vit", "gpt-2")  # of models/export.py, which cannot be imported without PyTorch


def model_names() -> list[str]:
    return [*fetch.read_manifest(), *EXPORTS]


@cache
def python_of(environment: str) -> Path:
    """The interpreter of the `peers` or the `export` environment. Installs it on first use."""
    found = subprocess.run([ROOT / "dev", "bench-python", environment], stdout=subprocess.PIPE, text=True, check=True)
    return Path(found.stdout.strip())


def ensure_export(name: str) -> Path:
    target = workloads.CACHE / "exports" / f"{name}.onnx"
    if not target.exists():
        print(f"exporting {name} from PyTorch", file=sys.stderr)
        target.parent.mkdir(parents=True, exist_ok=True)
        # Written aside, so that an interrupted run leaves no half of a model.
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            staged = Path(scratch) / target.name
            export = [str(python_of("export")), "-m", "models.export", name, str(staged)]
            subprocess.run(export, cwd=ROOT, capture_output=True, text=True, check=True)
            staged.rename(target)
    return target


def ensure_model(name: str) -> Path:
    """The model's path. Downloads or exports it on first use."""
    if name in EXPORTS:
        return ensure_export(name)
    fetch.CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=fetch.CACHE) as scratch:
        return fetch.fetch(fetch.read_manifest()[name], fetch.CACHE, Path(scratch))
