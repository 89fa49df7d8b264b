import json

import pytest

from tests.support.files import save


@pytest.fixture
def narrow(tool, tmp_path):
    """Writes `in.onnx` and `out.onnx` in tmp_path. Gives the report, with the row of narrow-int64 as `pass`."""

    def run(model, *flags):
        source = save(model, tmp_path / "in.onnx")
        report = json.loads(tool(source, tmp_path / "out.onnx", "--narrow-int64", *flags, "--report", "-").stdout)
        (report["pass"],) = (row for row in report["passes"] if row["name"] == "narrow-int64")
        return report

    return run
