import json

import onnx
import pytest

from tests.support.text_models import build_model


class Job:
    """Runs the tool on a model, or on its text, in a folder of its own."""

    def __init__(self, tool, folder):
        self.tool, self.folder = tool, folder
        self.source, self.target = folder / "in.onnx", folder / "out.onnx"

    def run(self, model, *flags, status=0):
        onnx.save(build_model(model) if isinstance(model, str) else model, self.source)
        self.target.unlink(missing_ok=True)
        self.done = self.tool(self.source, self.target, "--report", self.folder / "report.json", *flags, status=status)
        self.report = json.loads((self.folder / "report.json").read_text())

    def result(self, model, *flags):
        self.run(model, *flags)
        onnx.checker.check_model(self.target, full_check=True)
        return onnx.load(self.target)

    def verified(self, model, *flags):
        result = self.result(model, "--verify", *flags)
        assert self.report["verification"]["status"] == "passed"
        return result

    def error(self, model, *flags, status):
        self.run(model, *flags, status=status)
        assert not self.target.exists()
        return self.done.stderr


@pytest.fixture
def job(tool, tmp_path):
    return Job(tool, tmp_path)
