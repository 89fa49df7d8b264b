"""narrow-int64 on published models. `-s` prints the figures of the docs."""

import json
from collections import Counter

import onnx
import onnxruntime as ort
import pytest
from onnx import TensorProto

from models.fetch import CACHE, read_manifest
from tests.real_models.inputs import FEEDS
from tests.support.graphs import op_counts
from tests.support.promises import assert_settled
from tests.support.runtime import assert_match

TOKENS = ["--assume-range=input_ids:0,30521", "--assume-range=attention_mask:0,1", "--assume-range=token_type_ids:0,1"]
MINILM = read_manifest()["all-minilm-l6-v2"].cached_in(CACHE)


def graph_and_int64_names(path):
    graph = onnx.shape_inference.infer_shapes(onnx.load(path)).graph
    wide = {v.name for v in (*graph.input, *graph.value_info) if v.type.tensor_type.elem_type == TensorProto.INT64}
    wide |= {tensor.name for tensor in graph.initializer if tensor.data_type == TensorProto.INT64}
    return graph, wide


def int64_readers(path):
    """How many nodes of each operator read an int64."""
    graph, wide = graph_and_int64_names(path)
    return Counter(node.op_type for node in graph.node if wide.intersection(node.input))


def test_minilm_takes_int32_and_keeps_int64_only_for_schemas(tool, tmp_path):
    target, flags = tmp_path / "out.onnx", [*TOKENS, "--narrow-io"]
    report = json.loads(tool(MINILM, target, *flags, "--verify", "--report", "-").stdout)
    result = onnx.load(target)
    assert {value.type.tensor_type.elem_type for value in result.graph.input} == {TensorProto.INT32}
    assert report["verification"]["bit_identical"]
    (row,) = (row for row in report["passes"] if row["name"] == "narrow-int64")
    assert {entry["code"] for entry in row["declined"]} == {"schema"}
    assert op_counts(result)["Cast"] <= report["before"]["operators"]["Cast"] + 1
    assert_settled(tool, target, flags)
    print(int64_readers(MINILM), int64_readers(target), Counter(entry["op"] for entry in row["declined"]), sep="\n")


def test_minilm_takes_int32_and_once_optimized_has_no_int64_but_shapes(tool, tmp_path):
    target, flags = tmp_path / "out.onnx", [*TOKENS, "--narrow-io", "-O"]
    tool(MINILM, target, *flags, "--verify")
    graph, wide = graph_and_int64_names(target)
    demanded = {node.output[0] for node in graph.node if node.op_type == "Shape"}
    demanded |= {node.input[1] for node in graph.node if node.op_type == "Reshape"}
    assert wide == demanded
    assert_settled(tool, target, flags)
    print(int64_readers(target))


@pytest.mark.both_runtimes
@pytest.mark.parametrize("name", ["all-minilm-l6-v2", "silero-vad"])
def test_the_runtimes_optimizer_takes_the_result(tool, name, tmp_path):
    source = read_manifest()[name].cached_in(CACHE)
    tool(source, tmp_path / "out.onnx", "--narrow-int64")
    before, after = (ort.InferenceSession(path) for path in (source, tmp_path / "out.onnx"))
    for feeds in FEEDS[name]:
        assert_match(before.run(None, feeds), after.run(None, feeds), "rounding")
