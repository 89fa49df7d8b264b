"""After --target webgpu these give the CPU's numbers on both builds, with no node left on the CPU."""

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest

from tests.browser.outcomes import run_on_cpu
from tests.support.large_tensors import LARGE_TENSORS, LIMIT
from tests.support.samplers import SAMPLERS
from tests.support.text_models import build_model
from tests.support.tool import ROOT
from tests.survey.trials import pins_for, rewrite_and_run, saved_cases

ZOO_SAMPLE = ["deformable-decoder-script", "t5-encoder-script"]


@pytest.fixture
def assert_clean(tool, browser, tmp_path):
    def report_of(*arguments):
        return json.loads(tool(*arguments, "--report", "-").stdout)

    def check(model, feeds, *flags):
        path = tmp_path / "model.onnx"
        onnx.save(model, path)
        trial = rewrite_and_run(report_of, "webgpu", browser, path, feeds or run_on_cpu(path)[0], *flags)
        assert trial.is_clean, trial

    return check


@pytest.mark.parametrize(("model", "feeds"), [pytest.param(*case, id=name) for name, *case in saved_cases("webgpu")])
def test_case(assert_clean, model, feeds):
    assert_clean(model, feeds, "-O")


def test_bilinear_sampler(assert_clean):
    model = build_model(SAMPLERS["gather-elements"])
    shapes = {each.name: [dim.dim_value for dim in each.type.tensor_type.shape.dim] for each in model.graph.input}
    rng = np.random.default_rng(0)
    assert_clean(model, {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()})


@pytest.mark.parametrize("name", LARGE_TENSORS)
def test_large_tensor_in_parts(assert_clean, name):
    assert_clean(build_model(LARGE_TENSORS[name]), None, "--max-tensor-bytes", LIMIT)


@pytest.fixture(scope="module")
def zoo():
    subprocess.run([sys.executable, "-m", "models.zoo", *ZOO_SAMPLE], cwd=ROOT, check=True)
    return ROOT / ".cache" / "zoo"


@pytest.mark.parametrize("name", ZOO_SAMPLE)
def test_zoo_model(assert_clean, zoo, name):
    feeds = dict(np.load(zoo / f"{name}.npz"))
    assert_clean(onnx.load(zoo / f"{name}.onnx"), feeds, "-O", *pins_for(feeds))
