import json

import numpy as np
import onnx
import pytest

from tests.acceptance.case_files import random_input
from tests.support.graphs import required_inputs
from tests.support.runtime import assert_match, default_session, load_session
from tests.support.text_models import build_model


class Mover:
    """Writes a text model, and moves it with the tool."""

    def __init__(self, tool, folder):
        self.tool, self.source, self.target = tool, folder / "in.onnx", folder / "out.onnx"

    def run(self, text, opset, *flags, status=0):
        onnx.save(build_model(text, opset), self.source)
        return self.tool(self.source, self.target, *flags, status=status)

    def refusal(self, text, opset, *flags):
        message = self.run(text, opset, *flags, status=3).stderr
        assert not self.target.exists()
        return message

    def __call__(self, text, opset, *flags, feeds=None):
        """Requires a valid result with the same outputs, which a second run leaves alone."""
        self.report = json.loads(self.run(text, opset, *flags, "--report", "-").stdout)
        onnx.checker.check_model(self.target, full_check=True)
        rng = np.random.default_rng(0)
        for load in (load_session, default_session):
            before, after = load(self.source), load(self.target)
            for trial in (0, 1):
                inputs = required_inputs(onnx.load(self.source))
                given = {each.name: random_input(each.type.tensor_type, {}, trial, rng) for each in inputs}
                given |= feeds or {}
                assert_match(before.run(None, given), after.run(None, given), "rounding")
        self.tool(self.target, "--dry-run", "--fail-if-changed", "--skip-check", *flags)
        return onnx.load(self.target)


@pytest.fixture
def move(tool, tmp_path):
    return Mover(tool, tmp_path)
