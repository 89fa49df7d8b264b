import json
from dataclasses import dataclass
from pathlib import Path

import onnx
import pytest

from tests.support.graphs import all_nodes


@dataclass
class Conversion:
    source: Path
    path: Path
    model: onnx.ModelProto
    report: dict

    @property
    def entry(self):
        return next(row for row in self.report["passes"] if row["name"] == "float16")

    @property
    def kept(self):
        """The code of each node, input or output that stays in float."""
        return {remark["node"]: remark["code"] for remark in self.entry["declined"]}

    def converted(self, operator):
        """How many nodes of the operator were not declined."""
        nodes = [node for node in all_nodes(self.model) if node.op_type == operator]
        return sum((node.name or node.output[0]) not in self.kept for node in nodes)


@pytest.fixture
def convert(tool, tmp_path):
    """Converts, and requires a valid result that a second run leaves alone."""

    def run(model, *flags, second_run=True):
        source, path, again = (tmp_path / name for name in ("in.onnx", "out.onnx", "again.onnx"))
        onnx.save(model, source)
        report = json.loads(tool(source, path, "--float16", *flags, "--report", "-").stdout)
        assert report["warnings"] == []
        onnx.checker.check_model(path, full_check=True)
        if second_run:
            tool(path, again, "--float16", *flags, "--skip-check")
            assert again.read_bytes() == path.read_bytes(), "a second run changed the model again"
        return Conversion(source, path, onnx.load(path), report)

    return run
