"""Published models go through every flag set. ./dev test-models fetches them and runs this."""

import numpy as np
import pytest

from models.fetch import CACHE, read_manifest
from tests.real_models.inputs import FEEDS
from tests.support.flag_sets import FLAG_SETS
from tests.support.promises import rewrite_and_check
from tests.support.runtime import assert_match, load_session


@pytest.mark.both_runtimes
@pytest.mark.parametrize("flag_set", FLAG_SETS, ids=str)
@pytest.mark.parametrize("entry", read_manifest().values(), ids=lambda entry: entry.name)
def test_real_model_keeps_its_results(tool, entry, flag_set, tmp_path):
    source, target = entry.cached_in(CACHE), tmp_path / "out.onnx"
    assert source.exists(), "run ./dev fetch-models"

    assert rewrite_and_check(tool, flag_set, source, target), "each of these models has something to rewrite"

    before, after = load_session(source), load_session(target)
    for feeds in FEEDS[entry.name]:
        wanted = before.run(None, feeds)
        assert all(np.isfinite(output).all() and output.any() for output in wanted), "these inputs prove nothing"
        assert_match(wanted, after.run(None, feeds), flag_set.match)
