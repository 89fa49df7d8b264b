"""Parameters, multiply-adds and the peak of activations."""

import json

import onnx
import pytest

from tests.support.text_models import build_model

LAYERS = """g (float[N,2,4,4] x, float[3,2,3,3] w_k, float[12,5] w_d) => (float[N,5] y) {
    c = Conv(x, w_k)  i = Identity(c)  f = Flatten(i)  y = MatMul(f, w_d) }"""
FIGURES = ("parameters", "multiply_adds", "peak_activation_bytes")
AT_BATCH_1 = [54 + 60, 12 * 18 + 60, 4 * (32 + 12)]


@pytest.mark.parametrize(("batch", "wanted"), [("1", AT_BATCH_1), ("N", [114, None, None])])
def test_inspect(tool, tmp_path, batch, wanted):
    onnx.save(build_model(LAYERS.replace("N", batch)), tmp_path / "in.onnx")
    model = json.loads(tool("inspect", tmp_path / "in.onnx", "--report", "-").stdout)["model"]
    assert [model[name] for name in FIGURES] == wanted
    assert ("multiply-adds" in tool("inspect", tmp_path / "in.onnx").stdout) == (batch == "1")


def test_page_has_both_at_the_pinned_size(tool, tmp_path):
    onnx.save(build_model(LAYERS), tmp_path / "in.onnx")
    tool(tmp_path / "in.onnx", "--dry-run", "-O", "--dim", "N=1", "--report", tmp_path / "report.html")
    assert "276 → 276" in (tmp_path / "report.html").read_text()
