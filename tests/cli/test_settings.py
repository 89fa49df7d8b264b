"""What flags, config files, profiles and Python have in common."""

import importlib.util
import json
from pathlib import Path

import pytest

from tests.support.files import save
from tests.support.text_models import build_model
from tests.support.tool import ROOT

PAIR = """g (float[4] x) => (float[4] y) <float s = {0.1}, int8 z = {0}> {
    q = QuantizeLinear (x, s, z)  y = DequantizeLinear (q, s, z) }"""
INT64_SUM = """g (int64[4] a, int64[4] b) => (float[4] y) { s = Add (a, b)  y = Cast <to = 1> (s) }"""


@pytest.fixture
def package(tool, monkeypatch):
    """The Python package of the checkout, with the program under test."""
    spec = importlib.util.spec_from_file_location("onnx_rewrite", ROOT / "python/onnx_rewrite/__init__.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    monkeypatch.setattr(module, "program_path", lambda: tool.path)
    return module


def test_python_passes_a_target_and_skipped_rules(package, source):
    report = package.rewrite(source, dry_run=True, target="webgpu")
    assert (report["changed"], report["target"]["verdict"]) == (True, "runs")
    assert not package.rewrite(source, dry_run=True, skip_rule=["split-tree", "sum-to-add"])["changed"]


def test_python_learns_from_the_program_what_an_option_takes(package):
    source = save(build_model(PAIR), Path("in.onnx"))
    assert package.rewrite(source, dry_run=True, qdq_types=["int8", "int16"])["changed"]
    with pytest.raises(ValueError, match="only is empty"):
        package.rewrite(source, dry_run=True, only=[])
    with pytest.raises(TypeError, match="report takes a name"):
        package.rewrite(source, dry_run=True, report=True)


@pytest.mark.parametrize("mistake", [[], ["--max-outputs", "1"], ["--unknown"]])
def test_report_spares_a_profile_that_a_config_file_names(tool, source, mistake):
    Path("p.toml").write_text("format = 1")
    Path("a.toml").write_text('target = "p.toml"')
    done = tool(source, "out.onnx", "--config", "a.toml", "--report", "p.toml", *mistake, status=2)
    assert "is a --target file" in done.stderr
    assert Path("p.toml").read_text() == "format = 1"


def test_profile_may_set_a_flag_of_a_pass(tool):
    source = save(build_model(INT64_SUM), Path("in.onnx"))
    Path("p.toml").write_text('format = 1\n[options]\nnarrow-io = true\nassume-range = ["a:0,9", "b:0,9"]')
    arguments = (source, "--dry-run", "--target", "p.toml", "--report", "-")
    assert json.loads(tool(*arguments).stdout)["narrowed_inputs"] == ["a", "b"]
    assert json.loads(tool(*arguments, "--narrow-io=false").stdout)["narrowed_inputs"] == []


def test_hint_repeats_the_ranges_that_its_flags_would_replace(tool):
    source = save(build_model(INT64_SUM), Path("in.onnx"))
    Path("a.toml").write_text('target = "webgpu"\nassume-range = ["a:0,9"]')
    arguments = (source, "--dry-run", "--config", "a.toml", "--report", "-")
    (fix,) = {finding["fix"] for finding in json.loads(tool(*arguments).stdout)["target"]["findings"]}
    assert fix == "--narrow-io --assume-range b:MIN,MAX --assume-range a:0,9"
    fixed = json.loads(tool(*arguments, *fix.replace("MIN,MAX", "0,9").split()).stdout)
    assert fixed["target"]["findings"] == []


def test_no_hint_names_a_flag_that_only_would_override(tool):
    source = save(build_model(INT64_SUM), Path("in.onnx"))
    done = tool(source, "--dry-run", "--target", "webgpu", "--only", "split-tree", "--report", "-")
    assert {finding["fix"] for finding in json.loads(done.stdout)["target"]["findings"]} == {None}


def test_hints_do_not_read_a_piped_config_file_again(tool):
    source = save(build_model(INT64_SUM), Path("in.onnx"))
    done = tool("check", source, "--config", "/dev/stdin", input='target = "webgpu"')
    assert "fix: --target webgpu --narrow-io" in done.stdout


def test_flag_with_a_bad_value(tool, source):
    assert "--optimize: 'maybe' is neither" in tool(source, "out.onnx", "--optimize=maybe", status=2).stderr


def test_advice_for_a_model_that_is_too_new_is_a_newer_runtime(tool):
    model = build_model("g (float[4] x) => (float[4] y) { y = Relu (x) }")
    model.ir_version = 99
    source = save(model, Path("in.onnx"))
    message = tool("verify", source, source, status=3).stderr
    assert "newer ONNX Runtime" in message
    assert "--custom-ops" not in message
