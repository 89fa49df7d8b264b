"""The samples in models/, which the README and the docs send a newcomer to."""

import numpy as np
import onnx
import pytest

from models.make_wide_split_decoder import make_decoder
from tests.support.flag_sets import FLAG_SETS
from tests.support.graphs import widest
from tests.support.runtime import assert_match, execute
from tests.support.tool import ROOT

MODELS = ROOT / "models"


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


FEEDS = {
    "wide_split_decoder.onnx": [{"image": noise(batch, 3, 64, 64)} for batch in (1, 3)],
    "reverse_columns.onnxtxt": [{"x": noise(batch, 8)} for batch in (1, 3)],
    "split_in_branch.onnxtxt": [{"reverse": np.array(True), "x": noise(length)} for length in (8, 24)],
}


def test_decoder_is_what_its_generator_writes():
    assert (MODELS / "wide_split_decoder.onnx").read_bytes() == make_decoder().SerializeToString()


@pytest.mark.parametrize("flag_set", FLAG_SETS, ids=str)
@pytest.mark.parametrize("sample", sorted(MODELS.glob("*.onnx*")), ids=lambda path: path.name)
def test_sample_is_narrowed_and_keeps_its_results(tool, sample, flag_set, tmp_path):
    original = onnx.parser.parse_model(sample.read_text()) if sample.suffix == ".onnxtxt" else onnx.load(sample)
    assert widest(original, ["Split"], "output") > flag_set.max_outputs
    target = tmp_path / "out.onnx"

    tool(sample, target, *flag_set.flags)

    flag_set.assert_met(onnx.load(target))
    for feeds in FEEDS[sample.name]:
        assert_match(execute(original.SerializeToString(), feeds), execute(target, feeds), flag_set.match)
