"""ONNX's tests of single operators, lowered for a target that lacks that operator."""

import json

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from tests.corpus.backend_models import find_models, read_feeds
from tests.corpus.test_backend_models import load_pair
from tests.support.graphs import op_counts
from tests.support.runtime import assert_match, default_session, loads_by_default

# Each has a model that has to be lowered.
LOWERED = {
    "Attention": "attention_4d_causal",
    "Celu": "celu",
    "Gelu": "gelu_tanh_2",
    "GroupNormalization": "group_normalization_epsilon",
    "HardSigmoid": "hardsigmoid",
    "HardSwish": "hardswish",
    "LeakyRelu": "leakyrelu",
    "LogSoftmax": "logsoftmax_large_number",
    "Mish": "mish",
    "RMSNormalization": "rms_normalization_3d_axis1_epsilon",
    "Softmax": "softmax_large_number",
    "Softsign": "softsign",
}


def only_operator(path):
    nodes = onnx.load(path).graph.node
    return nodes[0].op_type if len(nodes) == 1 and not nodes[0].domain else None


def has_body(op):
    schema = onnx.defs.get_schema(op)
    return schema.has_function or schema.has_context_dependent_function


MODELS = {
    name.removeprefix("node/test_"): (path, op)
    for name, path in find_models().items()
    if name.startswith("node/") and "expanded" not in name and (op := only_operator(path)) and has_body(op)
}


def test_the_named_models_exist():
    assert set(LOWERED.values()) <= set(MODELS)


@pytest.mark.parametrize("name", MODELS)
def test_operator_is_lowered_or_has_a_reason(served_tool, name, tmp_path):
    (source, op), target, profile = MODELS[name], tmp_path / "out.onnx", tmp_path / "lacking.toml"
    profile.write_text(f'format = 1\n[[operators]]\nnames = ["{op}"]\nsupported = false')
    report = json.loads(served_tool(source, target, "--target", profile, "--report", "-").stdout)
    if op in op_counts(onnx.load(target)):
        assert name not in LOWERED.values()
        assert next(each for each in report["passes"] if each["name"] == "lower")["declined"]
        return
    assert report["target"]["verdict"] == "runs"
    onnx.checker.check_model(target, full_check=True)
    before, after = load_pair(source, target)
    if name == "attention_4d_diff_heads_mask4d_padded_kv":  # ONNX Runtime throws on the original.
        before = ReferenceEvaluator(str(source))
    with np.errstate(all="ignore"):
        for feeds in read_feeds(source):
            assert_match(before.run(None, feeds), after.run(None, feeds), "rounding")
    if loads_by_default(source):
        default_session(target)
