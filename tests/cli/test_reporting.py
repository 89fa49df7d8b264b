"""What a rewrite tells: the summary, --explain and --report."""

import json
import re
from pathlib import Path

import pytest

from tests.support.files import names_in, save, snapshot
from tests.support.text_models import build_model


@pytest.fixture
def stubborn():
    """One Constant that moves, one that stays, and a Split that opset 11 cannot regroup."""
    text = """g (float[N] x) => (float[M] o0, float[1] k) {
        k = Constant <value = float[1] {1}> ()  m = Constant <value = float[1] {2}> ()
        a = Add (x, m)  [cut] $o*7 = Split (a) }"""
    return save(build_model(text, 11), Path("in.onnx"))


def rows(summary):
    return dict(re.split(r" {2,}", line, maxsplit=1) for line in summary.splitlines())


def test_summary(tool, source):
    done = tool(source, "out.onnx")
    summary = rows(done.stdout)
    assert "constants-to-initializers" not in summary
    assert summary["split-tree"] == "1 applied"
    assert summary["nodes"] == "6 -> 7"
    assert summary["results"] == "bit-identical by construction"
    assert summary["wrote"] == "out.onnx"
    assert done.stderr == ""


def test_quiet_and_verbose(tool, source):
    quiet = tool(source, "out.onnx", "-q")
    assert (quiet.stdout, quiet.stderr) == ("", "")
    assert "load took" in tool(source, "out.onnx", "-v").stderr


def test_unmet_limit_names_the_node_writes_the_model_and_exits_1(tool, stubborn):
    assert "Split 'cut' is still over the limit" in tool(stubborn, "out.onnx", "-q", status=1).stderr
    tool("check", "out.onnx")


def test_explain(tool, stubborn):
    text = tool(stubborn, "out.onnx", "--explain", status=1).stdout
    assert re.search(r"applied +Constant 'm': became an initializer", text)
    assert re.search(r"declined +Constant 'k': .+ \[graph-output\]", text)
    assert re.search(r"declined +Split 'cut': .+opset 13.+ \[old-opset\]", text)
    assert "1 applied, 1 declined (graph-output)" in text


def test_report(tool, stubborn):
    printed = tool(stubborn, "out.onnx", "--report", "a.json", "--report", "-", status=1).stdout
    assert Path("a.json").read_text() == printed
    report = json.loads(printed)
    assert (report["schema"], report["exit_status"], report["error"], report["changed"]) == (1, 1, None, True)
    assert [(row["name"], row["fidelity"], row["applied"]) for row in report["passes"]] == [
        ("constants-to-initializers", "exact", 1),
        ("split-tree", "exact", 0),
    ]
    (declined,) = report["passes"][1]["declined"]
    assert declined.items() >= {"node": "cut", "op": "Split", "graph": "", "code": "old-opset"}.items()
    assert [report[side]["operators"]["Constant"] for side in ("before", "after")] == [2, 1]
    assert report["before"]["bytes"] == stubborn.stat().st_size
    assert report["written"] == [{"path": "out.onnx", "bytes": Path("out.onnx").stat().st_size}]
    assert report["after"]["bytes"] == report["written"][0]["bytes"]
    assert report["timings"].keys() >= {"load", "passes", "check", "write"}


def test_report_gives_the_way_to_a_nested_node(tool):
    text = """g (bool c, float[8] x) => (float[1] y) {
        [choose] y = If (c) <then_branch = a () => (float[1] o0) { $o*8 = Split (x) },
                             else_branch = b () => (float[1] e) { e = ReduceMax (x) }> }"""
    report = json.loads(tool(save(build_model(text), Path("in.onnx")), "--dry-run", "--report", "-").stdout)
    assert [entry["graph"] for entry in report["passes"][1]["rewrites"]] == ["choose/then_branch"]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["in.onnx", "out.onnxtxt"], 2), (["nowhere.onnx", "out.onnx"], 3), (["in.onnx", "nowhere/out.onnx"], 5)],
)
def test_report_on_failure(tool, source, arguments, status):
    done = tool(*arguments, "--report", "report.json", status=status)
    report = json.loads(Path("report.json").read_text())
    assert (report["exit_status"], report["written"]) == (status, [])
    assert report["error"] in done.stderr


@pytest.mark.parametrize(("path", "status"), [("in.onnx", 2), ("out.onnx", 2), ("nowhere/report.json", 5)])
def test_unusable_report_path_stops_the_run(tool, here, source, path, status):
    before = snapshot(here)
    tool(source, "out.onnx", "--report", path, status=status)
    assert snapshot(here) == before


@pytest.mark.parametrize("target", [[], ["out.onnx"], ["in.onnx"], ["-"]])
def test_dry_run_writes_nothing(tool, here, source, target):
    before = snapshot(here)
    summary = rows(tool(source, *target, "--dry-run").stdout)
    assert (summary["split-tree"], summary["wrote"]) == ("1 applied", "nothing (dry run)")
    assert snapshot(here) == before


def test_fail_if_changed(tool, here, source):
    tool(source, "out.onnx", "--fail-if-changed", status=1)
    tool("out.onnx", "--dry-run", "--fail-if-changed")
    assert names_in(here) == ["in.onnx", "out.onnx"]


def test_a_bad_command_line_is_reported(tool, source):
    tool(source, "out.onnx", "--max-outputs", "many", "--report", "report.json", status=2)
    report = json.loads(Path("report.json").read_text())
    assert (report["exit_status"], report["written"]) == (2, [])
    assert "--max-outputs" in report["error"]


def test_a_report_in_place_of_a_data_file_stops_the_write(tool, source):
    tool(source, "out.onnx", "--external-data", "always", "--report", "out.onnx.data", status=2)
    assert not Path("out.onnx").exists()


def test_a_summary_that_cannot_be_printed_does_not_deny_the_output(tool, source):
    with Path("/dev/full").open("w") as full:
        assert "standard output" in tool(source, "out.onnx", stdout=full).stderr
    assert Path("out.onnx").exists()


def test_the_summary_ends_with_a_pass_that_plainly_applies(tool):
    text = """g (float[1,2,3] x, float[2,2,1] w_k, float[2] p_v) => (float[1,2,3] y) {
        t = Conv (x, w_k)  y = BatchNormalization (t, p_v, p_v, p_v, p_v) }"""
    model = save(build_model(text), Path("in.onnx"))
    assert tool(model, "--dry-run").stdout.endswith("1 BatchNormalization follows a Conv; -O folds it\n")
    assert "-O" not in tool(model, "--dry-run", "--no-fold-batchnorm").stdout
