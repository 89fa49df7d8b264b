import json
from dataclasses import dataclass
from pathlib import Path

import onnx
import pytest


@dataclass(frozen=True)
class Folded:
    source: Path
    target: Path
    model: onnx.ModelProto
    report: dict

    @property
    def declined(self):
        return [entry for row in self.report["passes"] for entry in row["declined"]]

    @property
    def codes(self):
        return {entry["code"] for entry in self.declined}


@pytest.fixture
def fold(tool, tmp_path):
    """Rewrites a model with the flags given, or else with both folding passes."""

    def run(model, *flags):
        source, target = tmp_path / "in.onnx", tmp_path / "out.onnx"
        onnx.save(model, source)
        target.unlink(missing_ok=True)  # replacing a file waits for the disk
        done = tool(source, target, *(flags or ("--fold-batchnorm", "--fold-affine")), "--report", "-")
        return Folded(source, target, onnx.load(target), json.loads(done.stdout))

    return run
