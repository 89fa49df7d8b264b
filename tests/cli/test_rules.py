"""`onnx-rewrite rules` and --skip-rule."""

import json
from pathlib import Path

import pytest

from tests.support.files import save
from tests.support.text_models import build_model


@pytest.fixture
def fired(tool):
    """The rules that fire on a model with a wide Split and a Sum, given flags."""
    text = """g (float[8] x) => (float[1] y) <int64[8] s = {$1*8}> { $o*8 = Split (x, s)  y = Sum (o0, o7) }"""
    source = save(build_model(text), Path("in.onnx"))

    def run(*flags):
        report = json.loads(tool(source, "--dry-run", "--report", "-", *flags, status=None).stdout)
        assert report["error"] is None
        return {remark["rule"] for entry in report["passes"] for remark in entry["rewrites"]}

    return run


def test_listing_has_each_rule_once_with_its_own_pass(tool):
    rules = json.loads(tool("rules", "--report", "-").stdout)["rules"]
    by_name = {rule["name"]: rule for rule in rules}
    assert len(by_name) == len(rules)
    assert [line.split()[0] for line in tool("rules").stdout.splitlines()] == list(by_name)
    assert by_name["split-tree"].pop("summary")
    assert by_name["split-tree"] == {
        "name": "split-tree",
        "pass": "split-tree",
        "kind": "lower",
        "fidelity": "exact",
        "operators": ["Split"],
    }
    passes = json.loads(tool("passes", "--report", "-").stdout)["passes"]
    assert {rule["pass"] for rule in rules} <= {entry["name"] for entry in passes}


@pytest.mark.parametrize(
    ("flags", "left"),
    [
        ("", {"split-tree", "sum-to-add"}),
        ("--skip-rule Split-Tree", {"sum-to-add"}),
        ("--skip-rule split-tree,sum-to-add", set()),
        ("--skip-rule split-tree --skip-rule sum-to-add", set()),
    ],
)
def test_skipped_rule_does_not_fire(fired, flags, left):
    assert fired("--sum-to-add", *flags.split()) == left


def test_config_file_skips_rules(fired):
    Path("a.toml").write_text('skip-rule = ["split-tree", "sum-to-add"]')
    assert fired("--sum-to-add", "--config", "a.toml") == set()


def test_flag_adds_to_the_rules_that_a_profile_skips(fired):
    Path("p.toml").write_text('format = 1\npasses.sum-to-add = true\noptions.skip-rule = ["split-tree"]')
    assert fired("--target", "p.toml") == {"sum-to-add"}
    assert fired("--target", "p.toml", "--skip-rule", "sum-to-add") == set()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("split-tre", "Did you mean 'split-tree'"),
        ("expand", "expand-"),
        ("zzzzzzzz", "there is no rule 'zzzzzzzz'. 'onnx-rewrite rules' lists them"),
        ("simplify", "--no-simplify"),
    ],
)
def test_unknown_rule_is_a_usage_error(tool, source, name, message):
    assert message in tool(source, "out.onnx", "--skip-rule", name, status=2).stderr
    assert not Path("out.onnx").exists()


def test_unknown_rule_in_a_profile_names_its_line(tool, source):
    Path("p.toml").write_text('format = 1\noptions.skip-rule = "nothing"')
    assert "line 2: skip-rule: there is no rule" in tool("check", source, "--target", "p.toml", status=2).stderr


def test_shell_offers_the_rules(tool):
    answer = tool("--skip-rule", "--complete-word", "sum-to-add,split-tr").stdout
    assert [line.split("\t")[0] for line in answer.splitlines()] == ["words", "sum-to-add,split-tree"]
