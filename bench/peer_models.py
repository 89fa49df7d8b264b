"""The models on which -O and --verify meet their peers: those of the manifest and of the zoo."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from models import fetch, zoo

ROOT = Path(__file__).parent.parent


def model_names() -> list[str]:
    return [*fetch.read_manifest(with_large=True), *zoo.NAMES]


@cache
def python_of(environment: str) -> Path:
    """The interpreter of the `peers` or the `export` environment. Installs it on first use."""
    found = subprocess.run([ROOT / "dev", "bench-python", environment], stdout=subprocess.PIPE, text=True, check=True)
    return Path(found.stdout.strip())


def ensure_model(name: str) -> Path:
    """The model's path. Downloads or exports it on first use."""
    if name in zoo.NAMES:
        zoo.export_missing([name])
        return zoo.path_of(name)
    fetch.CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=fetch.CACHE) as scratch:
        return fetch.fetch(fetch.read_manifest(with_large=True)[name], fetch.CACHE, Path(scratch))
