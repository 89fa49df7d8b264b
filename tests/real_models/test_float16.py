"""The published models after -O --float16. `-s` prints the figures of the docs."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from models.fetch import CACHE, read_manifest
from tests.real_models.inputs import FEEDS
from tests.support.float16 import assert_halved_and_close
from tests.support.text_models import build_model


@pytest.mark.both_runtimes
@pytest.mark.parametrize("entry", read_manifest().values(), ids=lambda entry: entry.name)
def test_published_model(tool, entry, tmp_path):
    assert_halved_and_close(tool, entry.cached_in(CACHE), FEEDS[entry.name], tmp_path / "out.onnx")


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
