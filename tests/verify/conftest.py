import json

import onnx
import pytest

from tests.support.text_models import build_model


@pytest.fixture
def save(tmp_path):
    """Writes a text model: `save("a.onnx", text)`."""

    def save_model(name, text):
        onnx.save(build_model(text), tmp_path / name)
        return tmp_path / name

    return save_model


@pytest.fixture
def verify(tool, save):
    """Runs `verify A B` on two texts and returns the report's verification, with the report's `error`."""

    def run(original, candidate, *flags, status=0):
        paths = save("a.onnx", original), save("b.onnx", candidate)
        report = json.loads(tool("verify", *paths, *flags, "--report", "-", status=status).stdout)
        return report["verification"] | {"error": report["error"]}

    return run
