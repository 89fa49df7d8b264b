"""Models over 2 GB. The inputs are sparse files, and only one test writes that much."""

import json
import resource
from pathlib import Path

import pytest
from onnx import TensorProto

from tests.support.files import delimited, external_ranges, holding, names_in, save_zeros

GIB = 2**30
MARK = b"the end"


def little_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (GIB // 4, GIB // 4))


def save_oversized_single_file(path, size):
    """More than protobuf parses, with MARK at the end of its one tensor."""
    tensor = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[size])
    model = holding(tensor)
    del model.graph.initializer[:]
    start = tensor.SerializeToString() + delimited(TensorProto.RAW_DATA_FIELD_NUMBER, b"", size)
    for field in (model.graph.INITIALIZER_FIELD_NUMBER, model.GRAPH_FIELD_NUMBER):
        start = delimited(field, start, len(start) + size)
    with path.open("wb") as file:
        file.write(model.SerializeToString() + start)
        file.seek(size - len(MARK), 1)
        file.write(MARK)
    return path


def test_output_over_2_gb_gets_a_data_file_in_little_memory(tool):
    size = 2 * GIB + 100
    tool(save_oversized_single_file(Path("in.onnx"), size), "out.onnx", preexec_fn=little_memory)
    with Path("out.onnx.data").open("rb") as data:
        Path(data.name).unlink()  # so that a failure does not keep it
        assert data.seek(-len(MARK), 2) == size - len(MARK)
        assert data.read() == MARK
    assert external_ranges("out.onnx") == {"w": ("out.onnx.data", 0, size)}


def test_offsets_beyond_4_gb(tool):
    source = save_zeros(Path("in.onnx"), 5 * GIB, 3 * GIB)
    tool(source, "out.onnx", "--external-data", "reuse", "--full-check", preexec_fn=little_memory)
    assert external_ranges("out.onnx")["w1"] == ("in.onnx.data", 5 * GIB, 3 * GIB)


def test_dry_run_and_inspect_read_no_weights(tool):
    source = save_zeros(Path("in.onnx"), 500 * GIB)
    report = json.loads(tool(source, "--dry-run", "--report", "-", timeout=20).stdout)
    assert report["after"]["weight_bytes"] == 500 * GIB
    assert "500.0 GiB" in tool("inspect", source, timeout=20).stdout


@pytest.mark.parametrize(
    ("arguments", "way_out"),
    [(["out.onnx", "--external-data", "never"], "Leave out --external-data never"), (["-"], "Name an output file")],
)
def test_too_large_for_one_file(tool, here, arguments, way_out):
    done = tool(save_zeros(Path("in.onnx"), GIB, GIB), *arguments, status=2)
    assert way_out in done.stderr
    assert done.stdout == ""
    assert names_in(here) == ["in.onnx", "in.onnx.data"]


@pytest.mark.parametrize("sizes", [[2 * GIB], [GIB, GIB]], ids=["one-field", "in-all"])
def test_graph_over_2_gb_is_refused_unread(tool, sizes):
    model = holding()
    with Path("in.onnx").open("wb") as file:
        file.write(model.SerializeToString())
        for size in sizes:
            text = delimited(model.graph.DOC_STRING_FIELD_NUMBER, b"", size)
            file.write(delimited(model.GRAPH_FIELD_NUMBER, text, len(text) + size))
            file.truncate(file.seek(size, 1))
    assert "over 2 GB even without" in tool("in.onnx", "out.onnx", status=3, preexec_fn=little_memory).stderr


def test_text_over_2_gb_is_refused_unread(tool):
    with Path("in.onnxtxt").open("wb") as file:
        file.truncate(2 * GIB)
    assert "too much for a text model" in tool("in.onnxtxt", "out.onnx", status=3, preexec_fn=little_memory).stderr
