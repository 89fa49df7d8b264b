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
from tests.support.runtime import assert_match, default_session, fused_op_counts, load_session
from tests.support.text_models import build_model, save_external

CASES = [case for path in sorted(Path(__file__).with_name("cases").glob("*.txt")) for case in read_cases(path)]
MARKS = {None: [], "both": [pytest.mark.both_runtimes], "oldest": [pytest.mark.oldest_runtime]}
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


def check_fusions(case, target):
    for op, relation, limit in case.bounds("fused"):
        found = sum(count for name, count in fused_op_counts(target).items() if name.endswith(op))
        assert RELATIONS[relation](found, int(limit)), f"a default session runs {found} {op}"


def check_version(case, model):
    if version := case.rules.get("version"):
        imports = [entry for scope in (model, *model.functions) for entry in scope.opset_import]
        assert {entry.version for entry in imports if not entry.domain} == {int(version)}


def check_interface(case, model, rewritten):
    if expected := case.rules.get("interface"):
        assert " -> ".join(",".join(name for name, _ in side) for side in interface(rewritten)) == expected
    else:
        assert interface(rewritten) == interface(model)


def compare_sessions(case, model, before, after, match):
    taken = {value.name for value in (*after.get_inputs(), *after.get_overridable_initializers())}
    for trial in range(len(DEFAULT_SIZES)):
        feeds = make_feeds(case, model, trial)
        kept = {name: data for name, data in feeds.items() if name in taken or "interface" not in case.rules}
        assert_match(before.run(None, feeds), after.run(None, kept), match)


def check_results(case, model, reference, target):
    match = case.rules.get("match", "exact")
    if match == "none":
        return
    onnx.save(model, reference)  # inline, because ONNX Runtime cannot load a Split whose sizes are external
    compare_sessions(case, model, load_session(reference), load_session(target), match)
    if case.rules.get("session") == "default":  # The optimizer's own rounding differs between the two graphs.
        sessions = default_session(reference), default_session(target)
        compare_sessions(case, model, *sessions, "rounding" if match == "exact" else match)


def check_size(case, folder):
    if limit := case.rules.get("bytes"):
        assert sum(path.stat().st_size for path in folder.iterdir()) <= int(limit)


def check_reason_given(case, report):
    name, code = case.rules.get("declined"), case.rules.get("refusal")
    assert code or not name, "a case that expects a refusal names its code"
    if code:
        passes = [row for row in json.loads(report.read_text())["passes"] if name in (None, row["name"])]
        codes = {entry["code"] for row in passes for entry in row["declined"] if entry["code"] and entry["detail"]}
        assert code in codes, f"{name or 'the passes'} declined with {sorted(codes)}"


def check_input(case, model):
    if "invalid" not in case.rules:
        onnx.checker.check_model(model, full_check=True)
        return
    with pytest.raises((onnx.checker.ValidationError, onnx.shape_inference.InferenceError)):
        onnx.checker.check_model(model, full_check=True)


@pytest.mark.parametrize("case", [pytest.param(c, id=c.name, marks=MARKS[c.rules.get("runtime")]) for c in CASES])
def test_case(tool, case, tmp_path):
    source, target, report = tmp_path / "in.onnx", tmp_path / "out" / "model.onnx", tmp_path / "report.json"
    target.parent.mkdir()
    model = build_model(case.text, case.rules.get("opset", 17))
    check_input(case, model)
    (save_external if case.rules.get("storage") == "external" else onnx.save)(model, source)
    flags, status = shlex.split(case.rules.get("run", "")), int(case.rules.get("exit", 0))

    tool(source, target, *flags, "--report", report, status=status)

    if status > 1:
        assert not any(target.parent.iterdir()), "a refusal left files behind"
        return
    rewritten = onnx.load(target)
    if case.rules.get("invalid") != "both":
        onnx.checker.check_model(rewritten, full_check=True)
    check_interface(case, model, rewritten)
    check_results(case, model, tmp_path / "reference.onnx", target)
    check_counts(case, rewritten)
    check_fusions(case, target)
    check_version(case, rewritten)
    check_stated_shapes(case, rewritten)
    check_first_inputs(case, rewritten)
    check_size(case, target.parent)
    check_reason_given(case, report)
    if "interface" not in case.rules:  # Flags that name an input may not fit the result.
        assert_settled(tool, target, flags, status)
