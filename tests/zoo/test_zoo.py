"""The conversions on the zoo. `-s` prints the figures of the docs."""

import pytest

from models import zoo
from tests.support.float16 import assert_halved_and_close


@pytest.mark.parametrize("name", zoo.NAMES)
def test_float16(tool, name, tmp_path):
    assert_halved_and_close(tool, zoo.path_of(name), [zoo.feeds_of(name)], tmp_path / "out.onnx")


@pytest.mark.parametrize("name", [name for name in zoo.NAMES if name.endswith("-dynamo")])
def test_a_static_batch_becomes_dynamic(tool, name, tmp_path):
    shapes = [f"--input-shape={key}:N{',?' * (array.ndim - 1)}" for key, array in zoo.feeds_of(name).items()]
    assert "verified" in tool(zoo.path_of(name), tmp_path / "out.onnx", *shapes, "--verify", "--full-check").stdout
