"""All of ONNX's backend test models go through every flag set."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

from tests.corpus.backend_models import find_models, read_feeds
from tests.support.flag_sets import FLAG_SETS
from tests.support.promises import rewrite_and_check
from tests.support.runtime import assert_match, load_session

MODELS = find_models()


def computation(path):
    model = onnx.load(path)
    return [list(part) for part in (model.graph.node, model.graph.initializer, model.functions)]


def has_numpy_interface(path):
    """ONNX Runtime's Python binding passes only NumPy's own types, so no bfloat16, float8 or int4."""
    graph = onnx.load(path).graph
    types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
    return max(types) < onnx.TensorProto.BFLOAT16


def load_pair(source, target):
    """ONNX Runtime where it takes the original; it lacks the oldest and newest opsets and some types."""
    try:
        before = load_session(source)
    except (ort_errors.Fail, ort_errors.NotImplemented):
        pass
    else:
        after = load_session(target)
        if has_numpy_interface(source):
            return before, after
    if computation(source) == computation(target):
        return None  # Only stated types changed, which ONNX's evaluator ignores.
    return ReferenceEvaluator(str(source)), ReferenceEvaluator(str(target))


def test_the_whole_corpus_is_installed():
    assert len(MODELS) >= 2200


@pytest.mark.parametrize("flag_set", FLAG_SETS, ids=str)
@pytest.mark.parametrize("name", MODELS)
def test_backend_model_keeps_its_results(served_tool, name, flag_set, tmp_path):
    source, target = MODELS[name], tmp_path / "out.onnx"
    if not rewrite_and_check(served_tool, flag_set, source, target):
        return  # it came out byte for byte
    if not (pair := load_pair(source, target)):
        return
    before, after = pair
    data_sets = read_feeds(source)
    assert data_sets
    with np.errstate(all="ignore"):  # some models overflow on purpose
        for feeds in data_sets:
            assert_match(before.run(None, feeds), after.run(None, feeds), flag_set.match)
