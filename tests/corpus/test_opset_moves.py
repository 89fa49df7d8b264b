"""A sample of ONNX's backend test models survives a move to another opset, or is refused by name."""

import re

import pytest

from tests.corpus.backend_models import find_models
from tests.corpus.opset_moves import Original, move_with_tool

ALL = find_models()
# Only the newer inference copes with the last two as they are.
NAMES = [*list(ALL)[::37], "node/test_linear_attention_gated_expanded", "node/test_mvn"]
MODELS = {name: ALL[name] for name in NAMES if not name.startswith("light/")}


@pytest.mark.parametrize("name", MODELS)
def test_backend_model_survives_or_is_refused_by_name(tool, name, tmp_path):
    original = Original(MODELS[name])
    for opset in (13, 28):
        outcome, message = move_with_tool(tool.path, original, opset, tmp_path / "out.onnx")
        assert outcome in ("same", "valid", "refused"), message
        assert outcome != "refused" or re.search(r"' .*cannot go to opset|would not load", message)
