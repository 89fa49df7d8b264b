"""Random layers, routes and runs fold as far as they can, and ONNX Runtime sees the same results."""

import onnx
import pytest

from tests.folding.random_models import FOLDED, RandomModel
from tests.support.graphs import op_counts
from tests.support.runtime import assert_match, load_session


@pytest.mark.parametrize("seed", range(200))
def test_random_model_folds_and_keeps_its_results(fold, seed):
    generated = RandomModel(seed)

    folded = fold(generated.model)

    onnx.checker.check_model(folded.model, full_check=True)
    counts = op_counts(folded.model)
    assert sum(counts[op] for op in FOLDED) <= generated.adds_that_stay, folded.declined
    assert counts["Mul"] + counts["Div"] + counts["BatchNormalization"] == 0, folded.declined
    before, after = load_session(folded.source), load_session(folded.target)
    for batch in (1, 3):
        feeds = generated.feeds(batch)
        assert_match(before.run(None, feeds), after.run(None, feeds), "rounding")
