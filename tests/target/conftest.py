import json

import numpy as np
import onnx
import pytest

from tests.support.runtime import assert_match, default_session, load_session
from tests.support.text_models import build_model


@pytest.fixture
def save(tmp_path):
    def save_text(text, opset=17):
        onnx.save(build_model(text, opset), tmp_path / "in.onnx")
        return tmp_path / "in.onnx"

    return save_text


@pytest.fixture
def check(tool, save):
    """The `target` of the report of `check`."""

    def run(text, target, *flags, status=0, opset=17):
        done = tool("check", save(text, opset), "--target", target, "--report", "-", *flags, status=status)
        return json.loads(done.stdout)["target"]

    return run


@pytest.fixture
def rewrite(tool, save, tmp_path):
    """The whole report. The output is out.onnx."""

    def run(text, *flags, status=0, opset=17):
        return json.loads(tool(save(text, opset), tmp_path / "out.onnx", "--report", "-", *flags, status=status).stdout)

    return run


@pytest.fixture
def profile(tmp_path):
    def write(text, name="mine.toml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def normal_feeds(session):
    rng = np.random.default_rng(0)
    return {port.name: rng.normal(size=port.shape).astype(np.float32) for port in session.get_inputs()}


@pytest.fixture
def same(rewrite, tmp_path):
    """Rewrites a model, compares it with the optimizer off and on, and gives the report."""

    def run(text, *flags, feeds=None, **options):
        report = rewrite(text, *flags, **options)
        original = load_session(tmp_path / "in.onnx")
        feeds = feeds or normal_feeds(original)
        for load in (load_session, default_session):
            assert_match(original.run(None, feeds), load(tmp_path / "out.onnx").run(None, feeds), "rounding")
        return report

    return run
