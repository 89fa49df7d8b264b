"""inspect, check, passes, the help, and the choice of passes."""

import json
import re
from pathlib import Path

import onnx
import pytest

from tests.support.files import WEIGHT_BYTES, names_in, save, save_layers
from tests.support.text_models import build_model
from tests.support.tool import ROOT

CONSTANTS, SPLITS, INPUTS = "constants-to-initializers", "split-tree", "input-tree"


def test_inspect(tool, source):
    text = tool("inspect", source).stdout
    for line in (r"opsets +ai.onnx 17", r"x +float\[40\]", r"MatMul +3", r"8 +Split 'o0'", r"8 +Concat 'y'"):
        assert re.search(rf"^ *{line}$", text, re.MULTILINE), line


def test_inspect_report(tool):
    model = json.loads(tool("inspect", save_layers(Path("in.onnx"), "w.bin"), "--report", "-").stdout)["model"]
    assert model["inputs"] == [{"name": "x", "type": "float[40]", "has_default": False}]
    assert model["data_files"] == ["w.bin"]
    assert model["weight_bytes"] == 3 * WEIGHT_BYTES + 40 * 4 + 8 * 8
    assert model["most_outputs"] == [{"node": "o0", "op": "Split", "graph": "", "count": 8}]


def test_inspect_text_leaves_the_weights_out(tool, source):
    text = tool("inspect", source, "--text").stdout
    assert "a = MatMul (x, w_0)" in text
    assert len(text) < WEIGHT_BYTES


@pytest.mark.parametrize(
    ("body", "flags", "status"),
    [
        ("y = Relu (x)", [], 0),
        ("y = Relu (x, x)", [], 1),
        ("y = Relu (ghost)", [], 1),
        ("y = Shape (x)", [], 0),
        ("y = Shape (x)", ["--full-check"], 1),
    ],
)
def test_check(tool, body, flags, status):
    source = save(build_model(f"g (float[2] x) => (float[2] y) {{ {body} }}"), Path("in.onnx"))
    assert tool("check", source, *flags, status=status).stdout == f"in.onnx: {'invalid' if status else 'valid'}\n"
    report = json.loads(tool("check", source, *flags, "--report", "-", status=status).stdout)
    assert (report["valid"], len(report["problems"])) == (status == 0, status)


@pytest.mark.parametrize("command", ["check", "inspect"])
def test_unreadable_model(tool, command):
    Path("in.onnx").touch()
    assert "is empty" in json.loads(tool(command, "in.onnx", "--report", "-", status=3).stdout)["error"]


def test_every_pass_is_listed_with_a_flag_and_a_page(tool):
    names = [line.split()[0] for line in tool("passes").stdout.splitlines()]
    assert [name for name in names if name in (CONSTANTS, SPLITS, INPUTS)] == [CONSTANTS, SPLITS, INPUTS]
    help_text = tool("--help").stdout
    for name in names:
        assert f"--no-{name}" in help_text
        assert (ROOT / "docs" / "passes" / f"{name}.md").is_file()


@pytest.mark.parametrize("command", [[], ["inspect"], ["check"], ["passes"]])
def test_help(tool, command):
    text = tool(*command, "--help").stdout
    assert "Usage:" in text
    assert "--report" in text


def test_version(tool):
    assert re.match(r"onnx-rewrite \d+\.\d+\.\d+ \(ONNX \d", tool("--version").stdout)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", [CONSTANTS, SPLITS]),
        ("--input-tree", [CONSTANTS, SPLITS, INPUTS]),
        ("--max-inputs 3", [CONSTANTS, SPLITS, INPUTS]),
        ("--no-split-tree", [CONSTANTS]),
        ("--max-inputs 3 --no-input-tree", [CONSTANTS, SPLITS]),
        ("--only input-tree,split-tree", [SPLITS, INPUTS]),
    ],
)
def test_choice_of_passes(tool, source, flags, expected):
    report = json.loads(tool(source, "out.onnx", *flags.split(), "--report", "-").stdout)
    assert [row["name"] for row in report["passes"]] == expected
    splits = [node for node in onnx.load("out.onnx").graph.node if node.op_type == "Split"]
    assert len(splits) == (2 if SPLITS in expected else 1)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("", "--help"),
        ("in.onnx", "--dry-run"),
        ("check", "name a model"),
        ("in.onnx out.onnx extra.onnx", "extra.onnx"),
        ("in.onnx out.onnx --frobnicate", "--frobnicate"),
        ("in.onnx out.onnx --max-outputs six", "at least 2"),
        ("in.onnx out.onnx --max-inputs 1", "at least 2"),
        ("in.onnx out.onnx --only splits", SPLITS),
        ("in.onnx out.onnx --external-data maybe", "reuse"),
        ("in.onnx out.onnx --max-shard-size 2parsecs", "500MB"),
        ("in.onnx out.onnx --full-check --skip-check", "contradict"),
        ("in.onnx out.onnxtxt", "inspect --text"),
    ],
)
def test_usage_error(tool, here, source, arguments, hint):
    assert hint in tool(*arguments.split(), status=2).stderr
    assert names_in(here) == ["in.onnx"]
