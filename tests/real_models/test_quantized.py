"""The Q/DQ passes on models that ONNX Runtime's quantize_static wrote. `-s` prints the figures of the docs."""

import functools
import json

import numpy as np
import onnx
import pytest
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

from models.fetch import CACHE, read_manifest
from tests.real_models.inputs import images
from tests.support.graphs import op_counts
from tests.support.promises import assert_settled
from tests.support.runtime import assert_identical, execute

DETECTOR, CLASSIFIER = "ppocr-v4-detection", "ppocr-classifier"  # only the second has activations below rank 4
CALIBRATION = {DETECTOR: [images(1, 96, 160), images(1, 128, 96)], CLASSIFIER: [images(1, 48, 192)]}
FEEDS = {DETECTOR: images(2, 64, 128), CLASSIFIER: images(3, 48, 96)}
ACTIVATIONS = {"uint8": QuantType.QUInt8, "uint16": QuantType.QUInt16}


class Samples(CalibrationDataReader):
    def __init__(self, feeds):
        self.left = iter(feeds)

    def get_next(self):
        return next(self.left, None)


def original(name):
    return read_manifest()[name].cached_in(CACHE)


@pytest.fixture(scope="module")
def quantized(tool, tmp_path_factory):
    """Gives the path of a model with those activations."""

    @functools.cache
    def quantize(name, activations):
        folder = tmp_path_factory.mktemp(activations)
        folded, path = folder / "folded.onnx", folder / "quantized.onnx"
        tool(original(name), folded, "-O")
        onnx.save(onnx.version_converter.convert_version(onnx.load(folded), 13), folded)  # for per-axis scales
        samples = Samples(CALIBRATION[name])
        quantize_static(
            folded, path, samples, QuantFormat.QDQ, per_channel=True, activation_type=ACTIVATIONS[activations]
        )
        return path

    return quantize


def error_of(path):
    """The root mean square of the difference from the float detector, relative to that of its output."""
    (wanted,), (got,) = execute(original(DETECTOR), FEEDS[DETECTOR]), execute(path, FEEDS[DETECTOR])
    return np.linalg.norm(got - wanted) / np.linalg.norm(wanted)


@pytest.mark.parametrize("pass_name", ["wrap-qdq-rank", "dequantize-weights"])
@pytest.mark.parametrize("activations", ACTIVATIONS)
@pytest.mark.parametrize("name", FEEDS)
def test_results_keep_their_bits(tool, quantized, tmp_path, name, activations, pass_name):
    source, target, flags = quantized(name, activations), tmp_path / "out.onnx", ["--only", pass_name]

    (row,) = json.loads(tool(source, target, *flags, "--report", "-").stdout)["passes"]

    assert row["applied"]
    assert {entry["code"] for entry in row["declined"]} <= {"scalar"}
    assert_identical(execute(source, FEEDS[name]), execute(target, FEEDS[name]))
    assert_settled(tool, target, flags)


@pytest.mark.parametrize("mode", ["all", "auto"])
@pytest.mark.parametrize("activations", ACTIVATIONS)
def test_removal_stays_about_as_close_to_the_original(tool, quantized, tmp_path, activations, mode):
    source, target = quantized(DETECTOR, activations), tmp_path / "out.onnx"
    flags = ["--qdq-types", activations, "--qdq-clip", mode]

    tool(source, target, *flags)

    before, after = op_counts(onnx.load(source)), op_counts(onnx.load(target))
    errors = error_of(source), error_of(target)
    print(f"{flags}: {before['QuantizeLinear']} pairs, {after['Clip']} Clips, error {errors[0]:.5f} -> {errors[1]:.5f}")
    assert after["QuantizeLinear"] == 0 < before["QuantizeLinear"]
    assert errors[1] <= 1.25 * errors[0]
    assert_settled(tool, target, flags)
