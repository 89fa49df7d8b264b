"""Each refusal names its cause, and leaves the model as it is."""

import json

import onnx
import pytest

from tests.support.promises import same_bytes
from tests.support.text_models import build_model

CUSTOM = '<ir_version: 10, opset_import: ["" : 17, "custom" : 1]>'
PAD_AND_CONV = "(float[1,1,4,4] x, float[?,?,?,?] w{}) => (float[?,?,?,?] y) {} {{ p = Pad (x, k)  y = Conv (p, w) }}"

REFUSALS = {
    "unread": ("unknown-operator", CUSTOM + "g (float[2] x) => (float[2] y) { a = custom.Log (x)  y = Neg (x) }"),
    "repeated": (
        "unknown-operator",
        CUSTOM + "g (float[2] x) => (float[2] y) { a = custom.Noise (x)  b = custom.Noise (x)  y = Sub (a, b) }",
    ),
    "unread-plug-in": ("unknown-operator", "g (float[2] x) => (float[2] y) { a = Print (x)  y = Neg (x) }"),
    "repeated-plug-in": (
        "unknown-operator",
        "g (float[2] x) => (float[2] y) { a = Noise (x)  b = Noise (x)  y = Sub (a, b) }",
    ),
    "may-train": (
        "training-mode",
        "g (float[2] x, float r, bool t) => (float[2] y) { a = Dropout (x, r, t)  y = Neg (a) }",
    ),
    "trains-by-default": (
        "training-mode",
        '<ir_version: 3, opset_import: ["" : 6]> g (float[2] x) => (float[2] y) { a = Dropout (x)  y = Neg (a) }',
    ),
    "crops": ("unsuitable-pads", "g " + PAD_AND_CONV.format("", "<int64[8] k = {0, 0, -1, 0, 0, 0, 1, 1}>")),
    "pads-channels": ("unsuitable-pads", "g " + PAD_AND_CONV.format("", "<int64[8] k = {0, 1, 0, 0, 0, 0, 0, 0}>")),
    "pads-at-run-time": ("unsuitable-pads", "g " + PAD_AND_CONV.format(", int64[8] k", "")),
    "dequantized-into-a-branch": (
        "runtime-optimizer",
        """g (bool c, uint8[2,3] x) => (float[3,2] y) <float s = {0.5}, uint8 z = {3}> {
          d = DequantizeLinear (x, s, z)  t = Transpose (d)  i = Identity (t)
          y = If (c) <then_branch = a () => (float[3,2] p) { p = Abs (i) },
                      else_branch = b () => (float[3,2] q) { q = Neg (i) }>
        }""",
    ),
}


@pytest.mark.parametrize(("code", "text"), REFUSALS.values(), ids=REFUSALS)
def test_refusal(tool, tmp_path, code, text):
    source, target = tmp_path / "in.onnx", tmp_path / "out.onnx"
    onnx.save(build_model(text), source)
    report = json.loads(tool(source, target, "--only", "simplify", "--skip-check", "--report", "-").stdout)
    assert {entry["code"] for row in report["passes"] for entry in row["declined"]} == {code}
    assert same_bytes(source, target)
