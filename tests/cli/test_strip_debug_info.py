"""Exporters' stack traces go, and what a user wrote stays."""

import json
from pathlib import Path

import onnx
import pytest

from tests.support.files import save
from tests.support.text_models import build_model

TRACES = [
    "/home/ann/net.py(12): forward\n/usr/lib/torch/module.py(1501): _call_impl\n",
    "C:\\Users\\Ann Lee\\net.py(12): forward\n",
    "<ipython-input-3-0a1b>(7): <module>\n",
    '  File "/home/ann/net.py", line 12, in forward\n    return x + 1\n',
    '\nSerialized   File "code/__torch__/net.py", line 8\n',
    "# /home/ann/net.py:12:0",
    "%3 : Tensor = aten::relu(%x) # /home/ann/net.py:12:0\n",
]
PROSE = ["Trained with train.py", "See net.py(12): forward", 'Fails like this:\n  File "a.py", line 1', "# 12:30:00"]


def nested():
    return build_model("""<ir_version: 10, opset_import: ["" : 18, "local" : 1]>
        g (bool c, float[400] x, float[400] w_a) => (float[400] y) <float[400] s> {
          s = Add (x, w_a)
          y = If (c) <then_branch = a () => (float[400] t) <float k = {2}> { t = Mul (s, k) },
                      else_branch = b () => (float[400] e) { e = local.F (s) }> }
        <domain: "local", opset_import: ["" : 18]> F (a) => (b) { b = Neg (a) }""")


def annotated(message):
    """Every message at or below this one that can have metadata."""
    if hasattr(message, "metadata_props"):
        yield message
    for field, content in message.ListFields():
        if field.message_type:
            for inner in [content] if hasattr(content, "ListFields") else content:
                yield from annotated(inner)


def strip(tool, model, *flags):
    return tool(save(model, Path("in.onnx")), "-", "--only", "strip-debug-info", *flags, text=False).stdout


def test_notes_go_from_every_place_and_the_users_stay(tool):
    clean, noted = nested(), nested()
    for message in annotated(noted):
        message.doc_string = TRACES[0]
        for key in ("namespace", "pkg.torch.onnx.stack_trace", "pkg.onnxscript.rewriter.rule_name"):
            message.metadata_props.add(key=key, value="/home/ann/net.py")
    for message in [*annotated(clean), *annotated(noted)]:
        message.metadata_props.add(key="author", value="Ann")
    assert strip(tool, noted, "--report", "report.json") == clean.SerializeToString()
    assert json.loads(Path("report.json").read_text())["passes"][0]["applied"] == 4, "one for each graph"


@pytest.mark.parametrize("text", TRACES + PROSE)
def test_doc_string(tool, text):
    model = nested()
    model.graph.node[0].doc_string = text
    assert strip(tool, model) == (nested() if text in TRACES else model).SerializeToString()


def test_namespace_on_its_own_stays(tool):
    model = nested()
    model.graph.node[0].metadata_props.add(key="namespace", value="encoder")
    assert strip(tool, model) == model.SerializeToString()


@pytest.mark.parametrize(
    ("flags", "stays"),
    [([], True), (["-O"], False), (["--target", "webgpu"], False), (["-O", "--no-strip-debug-info"], True)],
    ids=str,
)
def test_what_turns_it_on(tool, flags, stays):
    model = build_model("g (float[2] x) => (float[2] y) { y = Relu (x) }")
    model.graph.node[0].doc_string = TRACES[0]
    tool(save(model, Path("in.onnx")), "out.onnx", *flags)
    assert bool(onnx.load("out.onnx").graph.node[0].doc_string) == stays
