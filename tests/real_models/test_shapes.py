"""What --infer-shapes claims of the real models is true, and no less than its peers find."""

import onnx
import pytest

from bench.shape_coverage import compare, with_named_inputs
from models.fetch import CACHE, read_manifest
from tests.real_models.inputs import FEEDS
from tests.support.claims import assert_sound, stated_types

each_model = pytest.mark.parametrize("entry", read_manifest().values(), ids=lambda entry: entry.name)


@each_model
def test_no_claim_differs_from_the_runtime(tool, entry, tmp_path):
    source, target = tmp_path / "in.onnx", tmp_path / "out.onnx"
    original = with_named_inputs(entry.cached_in(CACHE))
    onnx.save(original, source)
    tool(source, target, "--only", "infer-shapes", "--full-check")
    inferred = onnx.load(target)
    for feeds in FEEDS[entry.name]:
        values = assert_sound(original, inferred, feeds)
        assert len(values.keys() & stated_types(inferred.graph).keys()) > 100


@each_model
def test_at_least_level_with_the_peers(tool, entry):
    results = compare(tool.path, with_named_inputs(entry.cached_in(CACHE)))
    ours = results.pop("onnx-rewrite")
    assert ours.ranks >= max(peer.ranks for peer in results.values())
    assert ours.dims >= max(peer.dims for peer in results.values())
