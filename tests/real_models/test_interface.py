"""Edits of the interface, on real models."""

import onnx

from models.fetch import CACHE, read_manifest
from tests.real_models.inputs import FEEDS
from tests.support.runtime import assert_match, default_session, execute


def test_silero_at_one_rate_has_no_if_left(tool, tmp_path):
    source, target = read_manifest()["silero-vad"].cached_in(CACHE), tmp_path / "out.onnx"
    tool(source, target, "-O", "--input-value", "sr=16000", "--input-shape", "input:1,576,state:2,1,128", "--verify")
    assert "If" not in {node.op_type for node in onnx.load(target).graph.node}
    feeds = FEEDS["silero-vad"][0]
    outputs = default_session(target).run(None, {name: feeds[name] for name in ("input", "state")})
    assert_match(execute(source, feeds), outputs, "rounding")


def test_a_pinned_classifier_takes_any_batch_again(tool, tmp_path):
    source = read_manifest()["ppocr-classifier"].cached_in(CACHE)
    pinned, target = tmp_path / "pinned.onnx", tmp_path / "out.onnx"
    tool(source, pinned, "-O", "--input-shape", "1,3,48,96")
    tool(pinned, target, "--input-shape", "N,3,48,96", "--verify")
    feeds = FEEDS["ppocr-classifier"][1]
    assert_match(execute(source, feeds), execute(target, feeds), "rounding")
