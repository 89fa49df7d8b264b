"""Every case of every file in cases/."""

import json
import operator
import re
import shlex
from pathlib import Path

import onnx
import pytest
from onnx import helper

from tests.acceptance.case_files import DEFAULT_SIZES, make_feeds, read_cases
from tests.support.graphs import interface, op_counts, widest
from tests.support.promises import assert_settled
from tests.support.runtime import assert_match, execute
from tests.support.text_models import build_model, save_external

CASES = [case for path in sorted(Path(__file__).with_name("cases").glob("*.txt")) for case in read_cases(path)]
RELATIONS = {"=": operator.eq, "<=": operator.le, ">=": operator.ge}


def check_counts(case, model):
    counts = op_counts(model)
    for op, relation, limit in case.bounds("count"):
        assert RELATIONS[relation](counts[op], int(limit)), f"{counts[op]} {op}, expected {relation}{limit}"
    for side in ("input", "output"):
        for op, relation, limit in case.bounds(f"{side}s"):
            found = widest(model, [op], side)
            assert RELATIONS[relation](found, int(limit)), f"a {op} has {found} {side}s"


def check_stated_shapes(case, model):
    stated = {v.name: v.type.tensor_type for v in (*model.graph.value_info, *model.graph.output)}
    for name, _, expected in case.bounds("shape"):
        assert stated[name].HasField("shape"), f"no shape for {name}"
        dims = [str(d.dim_value) if d.HasField("dim_value") else d.dim_param for d in stated[name].shape.dim]
        patterns = [r"(?!\d+$).*" if pattern == "?" else pattern for pattern in expected.split(",")]
        assert len(patterns) == len(dims), f"{name} is {dims}"
        assert all(map(re.fullmatch, patterns, dims)), f"{name} is {dims}"


def check_first_inputs(case, model):
    graph = onnx.shape_inference.infer_shapes(model).graph
    types = {v.name: v.type.tensor_type for v in (*graph.input, *graph.value_info, *graph.output)}
    for op, _, expected in case.bounds("type"):
        read = [types[node.input[0]] for node in graph.node if node.op_type == op]
        assert {helper.tensor_dtype_to_np_dtype(tensor.elem_type).name for tensor in read} == {expected}, op
    for op, _, expected in case.bounds("rank"):
        read = [types[node.input[0]] for node in graph.node if node.op_type == op and node.input[0] in types]
        assert {len(tensor.shape.dim) for tensor in read} == {int(expected)}, op


def check_results(case, model, reference, target):
    match = case.rules.get("match", "exact")
    if match == "none":
        return
    onnx.save(model, reference)  # inline, because ONNX Runtime cannot load a Split whose sizes are external
    for trial in range(len(DEFAULT_SIZES)):
        feeds = make_feeds(case, model, trial)
        assert_match(execute(reference, feeds), execute(target, feeds), match)


def check_size(case, folder):
    if limit := case.rules.get("bytes"):
        assert sum(path.stat().st_size for path in folder.iterdir()) <= int(limit)


def check_reason_given(case, report):
    if name := case.rules.get("declined"):
        passes = json.loads(report.read_text())["passes"]
        declined = [entry for row in passes if row["name"] == name for entry in row["declined"]]
        assert any(entry["code"] and entry["detail"] for entry in declined), f"{name} gave no reason"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(tool, case, tmp_path):
    source, target, report = tmp_path / "in.onnx", tmp_path / "out" / "model.onnx", tmp_path / "report.json"
    target.parent.mkdir()
    model = build_model(case.text, case.rules.get("opset", 17))
    onnx.checker.check_model(model, full_check=True)
    (save_external if case.rules.get("storage") == "external" else onnx.save)(model, source)
    flags, status = shlex.split(case.rules.get("run", "")), int(case.rules.get("exit", 0))

    tool(source, target, *flags, "--report", report, status=status)

    if status > 1:
        assert not any(target.parent.iterdir()), "a refusal left files behind"
        return
    rewritten = onnx.load(target)
    onnx.checker.check_model(rewritten, full_check=True)
    assert interface(rewritten) == interface(model)
    check_results(case, model, tmp_path / "reference.onnx", target)
    check_counts(case, rewritten)
    check_stated_shapes(case, rewritten)
    check_first_inputs(case, rewritten)
    check_size(case, target.parent)
    check_reason_given(case, report)
    assert_settled(tool, target, flags, status)
