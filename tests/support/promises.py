"""What has to hold of any rewritten model."""

import json

import onnx

from tests.support.graphs import interface


def rewrite_and_check(tool, flag_set, source, target):
    """Rewrite, and check every promise that needs no runtime. Returns whether a rewrite fired."""
    original = onnx.load(source)
    status = flag_set.expected_status(original)
    report = json.loads(tool(source, target, *flag_set.flags, "--report", "-", status=status).stdout)
    fired = any(entry["applied"] for entry in report["passes"])
    rewritten = onnx.load(target)
    # An untouched model need only be as valid as it came: ONNX's own test_mvn fails the full check.
    onnx.checker.check_model(rewritten, full_check=fired)
    assert interface(rewritten) == interface(original)
    flag_set.assert_met(rewritten)
    assert same_bytes(source, target) != fired, "the bytes must change exactly when a rewrite fires"
    if fired:
        assert_settled(tool, target, flag_set.flags, status)
    return fired


def same_bytes(first, second):
    return first.read_bytes() == second.read_bytes()


def assert_settled(tool, path, flags, status=0):
    """A second run over an output changes nothing."""
    again = path.parent / "again" / path.name  # the same name, because a model names its data file
    again.parent.mkdir()
    tool(path, again, *flags, status=status)
    assert same_bytes(path, again), "a second run changed the model again"
