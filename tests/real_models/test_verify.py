"""--verify needs no help on published models, and its rounding bound admits an honest fold."""

import json

import onnxruntime as ort
import pytest

from models.fetch import CACHE, read_manifest


@pytest.mark.parametrize("entry", read_manifest().values(), ids=lambda entry: entry.name)
def test_real_model_verifies_without_help(tool, entry, tmp_path):
    done = tool(entry.cached_in(CACHE), tmp_path / "out.onnx", "--verify", "--report", "-")
    verification = json.loads(done.stdout)["verification"]
    assert (verification["status"], verification["bit_identical"]) == ("passed", True)
    assert len({str(run["shapes"]) for run in verification["runs"]}) >= 2


@pytest.mark.parametrize("name", ["ppocr-v4-detection", "ppocr-v4-recognition", "ppocr-classifier"])
def test_runtimes_own_folds_are_within_the_bound(tool, name, tmp_path):
    source = read_manifest()[name].cached_in(CACHE)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(tmp_path / "folded.onnx")
    ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    assert "within the rounding bound" in tool("verify", source, tmp_path / "folded.onnx").stdout
