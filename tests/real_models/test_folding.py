"""How far the two folding passes take real models."""

import onnx
import pytest
from onnxruntime.transformers.optimizer import optimize_model

from models.fetch import CACHE, read_manifest
from tests.real_models.inputs import FEEDS
from tests.support.graphs import op_counts
from tests.support.promises import assert_settled
from tests.support.runtime import assert_match, load_session

FLAGS = ("--fold-batchnorm", "--fold-affine")
# The constants of a HardSwish, a GELU and a norm stay, for runtimes to fuse.
MOST_NODES = {
    "ppocr-v4-detection": 239,
    "ppocr-v4-recognition": 342,
    "ppocr-classifier": 186,
    "all-minilm-l6-v2": 491,
    "piper-ljspeech-medium": 3833,
}


@pytest.mark.parametrize("name", MOST_NODES)
def test_folding_leaves_few_nodes_and_the_same_results(tool, name, tmp_path):
    source, target = read_manifest()[name].cached_in(CACHE), tmp_path / "out.onnx"

    tool(source, target, *FLAGS)

    counts = op_counts(onnx.load(target))
    assert counts["nodes"] <= MOST_NODES[name]
    assert counts["BatchNormalization"] == 0
    assert_settled(tool, target, FLAGS)
    before, after = load_session(source), load_session(target)
    for feeds in FEEDS[name]:
        assert_match(before.run(None, feeds), after.run(None, feeds), "rounding")


@pytest.mark.parametrize("name", read_manifest())
def test_optimized_model_verifies(tool, name, tmp_path):
    done = tool(read_manifest()[name].cached_in(CACHE), tmp_path / "out.onnx", "-O", "--verify")
    assert "verified" in done.stdout


def test_transformers_optimizer_does_as_well_afterwards(tool, tmp_path):
    source, target = read_manifest()["all-minilm-l6-v2"].cached_in(CACHE), tmp_path / "out.onnx"
    tool(source, target, "-O")
    before, after = (
        op_counts(optimize_model(str(path), "bert", 12, 384, opt_level=0).model) for path in (source, target)
    )
    assert (after["Attention"], after["nodes"]) == (6, before["nodes"])
