import onnx
import pytest


@pytest.fixture
def rewrite(tool, tmp_path):
    """Runs the tool on a model, and returns the result."""

    def run(model, *flags):
        onnx.save(model, tmp_path / "in.onnx")
        tool(tmp_path / "in.onnx", tmp_path / "out.onnx", *flags)
        return onnx.load(tmp_path / "out.onnx")

    return run
