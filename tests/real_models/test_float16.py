"""The published models and the zoo after -O --float16. `-s` prints the figures of the docs."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from models import zoo
from models.fetch import CACHE, read_manifest
from tests.real_models.inputs import FEEDS
from tests.support.graphs import all_nodes, interface, op_counts
from tests.support.promises import assert_settled
from tests.support.runtime import default_session
from tests.support.text_models import build_model

FLAGS = ["-O", "--float16"]


def relative_error(want, got):
    """The largest difference, as a share of the original's largest magnitude."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    return float(np.abs(got - want).max() / np.abs(want).max())


def tensor_bytes(model):
    attributes = [attribute for node in all_nodes(model) for attribute in node.attribute]
    graphs = [model.graph, *(attribute.g for attribute in attributes)]
    tensors = [
        *(attribute.t for attribute in attributes),
        *(tensor for graph in graphs for tensor in graph.initializer),
    ]
    return sum(tensor.ByteSize() for tensor in tensors)


def assert_halved_and_close(tool, source, all_feeds, target):
    report = json.loads(tool(source, target, *FLAGS, "--report", "-").stdout)
    original, result = onnx.load(source), onnx.load(target)
    onnx.checker.check_model(result, full_check=True)
    assert interface(result) == interface(original)
    assert_settled(tool, target, FLAGS)

    before, after = default_session(source), default_session(target)
    pairs = [pair for feeds in all_feeds for pair in zip(before.run(None, feeds), after.run(None, feeds), strict=True)]
    error = np.max([relative_error(*pair) for pair in pairs])
    size = report["after"]["bytes"] / report["before"]["bytes"]
    print(f"| `{source.stem}` | {size:.1%} | {error:.2%} | {op_counts(result)['Cast']} |")
    assert error <= 0.03
    assert tensor_bytes(result) <= 0.53 * tensor_bytes(original)


@pytest.mark.both_runtimes
@pytest.mark.parametrize("entry", read_manifest().values(), ids=lambda entry: entry.name)
def test_published_model(tool, entry, tmp_path):
    assert_halved_and_close(tool, entry.cached_in(CACHE), FEEDS[entry.name], tmp_path / "out.onnx")


@pytest.mark.both_runtimes
@pytest.mark.parametrize("name", zoo.NAMES)
def test_zoo_model(tool, name, tmp_path):
    assert_halved_and_close(tool, zoo.path_of(name), [zoo.feeds_of(name)], tmp_path / "out.onnx")


def test_model_over_2_gb(tool, tmp_path):
    rows, width = 9000, 1 << 16
    model = build_model(f"m (int64[1] i) => (float[1,{width}] y) {{ y = Gather (table, i) }}")
    table = model.graph.initializer.add(name="table", data_type=TensorProto.FLOAT, dims=[rows, width])
    table.data_location = TensorProto.EXTERNAL
    table.external_data.add(key="location", value="in.data")
    onnx.save(model, tmp_path / "in.onnx")
    last_row = np.linspace(-2, 2, width, dtype=np.float32)
    with (tmp_path / "in.data").open("wb") as file:  # all but the last row is a hole
        file.seek((rows - 1) * last_row.nbytes)
        file.write(last_row.tobytes())

    tool(tmp_path / "in.onnx", tmp_path / "out.onnx", "--float16", "--data-name", "out.data")

    written = np.fromfile(tmp_path / "out.data", np.float16, offset=(rows - 1) * width * 2)
    (tmp_path / "out.data").unlink()
    np.testing.assert_array_equal(written, last_row.astype(np.float16))
