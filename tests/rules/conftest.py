import json
from dataclasses import dataclass
from pathlib import Path

import onnx
import pytest

from tests.rules.expressions import as_expressions
from tests.support.text_models import build_model


@dataclass
class Result:
    source: Path
    path: Path
    report: dict

    @property
    def model(self):
        return onnx.load(self.path)

    @property
    def text(self):
        return as_expressions(self.model.graph)

    def remarks(self, kind, key):
        return [remark[key] for row in self.report["passes"] for remark in row[kind]]


@pytest.fixture
def rewrite(tool, tmp_path):
    def run(graph, *flags, opset=17, status=0):
        source, target = tmp_path / "in.onnx", tmp_path / "out.onnx"
        onnx.save(build_model(graph, opset), source)
        return Result(source, target, json.loads(tool(source, target, "--report", "-", *flags, status=status).stdout))

    return run


@pytest.fixture
def rule_file(tmp_path):
    def write(text, name="my.rules"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def apply(rewrite, rule_file):
    """Applies one rule, given without its heading."""

    def run(rule, graph, *flags, **options):
        path = rule_file(f'format 1\nrule mine "A rule"\n{rule}')
        return rewrite(graph, "--rules", path, *flags, **options)

    return run


@pytest.fixture
def target_with(tmp_path):
    """A profile that has only these operators."""

    def write(*operators):
        names = json.dumps(sorted(operators))
        path = tmp_path / "target.toml"
        path.write_text(f"format = 1\n[limits]\nother-operators = false\n[[operators]]\nnames = {names}\n")
        return path

    return write
