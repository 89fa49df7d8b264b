"""No claim about an output of ONNX's operator tests differs from the expected output."""

import onnx
import pytest
from onnx import numpy_helper

from tests.corpus.backend_models import find_models, read_feeds, read_value
from tests.support.claims import bind_symbols, wrong_claims

MODELS = {name: path for name, path in find_models().items() if name.startswith("node/") and "expanded" not in name}


def open_up(model, feeds):
    """Small inputs, such as axes and scales, become constants. The others get symbolic dimensions."""
    for index, value in enumerate(list(model.graph.input)):
        if not value.type.HasField("tensor_type"):
            continue
        if index > 0 and feeds[value.name].ndim <= 1:
            model.graph.initializer.append(numpy_helper.from_array(feeds[value.name], value.name))
            model.graph.input.remove(value)
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            dim.dim_param = f"d{index}_{axis}"
    for value in model.graph.output:
        if value.type.HasField("tensor_type"):
            value.type.tensor_type.ClearField("shape")
    model.ir_version = max(model.ir_version, 4)


@pytest.mark.parametrize("name", MODELS)
def test_claims_match_the_expected_outputs(tool, name):
    model, feeds = onnx.load(MODELS[name]), read_feeds(MODELS[name])[0]
    folder = MODELS[name].parent / "test_data_set_0"
    expected = {v.name: read_value(folder / f"output_{i}.pb", v) for i, v in enumerate(model.graph.output)}
    open_up(model, feeds)

    done = tool("-", "-", "--only", "infer-shapes", "--skip-check", input=model.SerializeToString(), text=False)

    inferred = onnx.load_from_string(done.stdout)
    assert not wrong_claims(inferred, expected, bind_symbols(inferred, feeds))
