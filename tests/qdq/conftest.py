import json

import pytest

from tests.support.files import save


@pytest.fixture
def rewrite(tool, tmp_path):
    """Writes `in.onnx` and `out.onnx` in tmp_path with just one pass, and gives that pass's row of the report."""

    def run(model, name, *flags):
        source = save(model, tmp_path / "in.onnx")
        done = tool(source, tmp_path / "out.onnx", "--only", name, *flags, "--report", "-")
        (row,) = json.loads(done.stdout)["passes"]
        return row

    return run
