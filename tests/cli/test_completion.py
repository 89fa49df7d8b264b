import re

import pytest

from tests.support.shell import assert_completes


def offers(tool, *words):
    lines = tool(*words[:-1], "--complete-word", words[-1]).stdout.splitlines()
    return {line.split("\t")[0] for line in lines[1:]}


def test_tab_in_bash(tool, here):
    assert_completes(["bash", "--norc", "-i"], "source <(onnx-rewrite --completion bash)", tool.path, here)


def test_offers_every_command(tool):
    usage = tool("--help").stdout.split("Examples:")[0]
    assert offers(tool, "") == set(re.findall(r"^  onnx-rewrite ([a-z]+)", usage, re.MULTILINE)) > {"check"}


@pytest.mark.parametrize("command", [[], ["inspect"], ["check"], ["verify"], ["passes"], ["rules"]])
def test_offers_every_option_of_the_help(tool, command):
    names = re.findall(r"^ {2,10}(-[-\w]+(?:, +-[-\w]+)*)", tool(*command, "--help").stdout, re.MULTILINE)
    assert offers(tool, *command, "-") == set(", ".join(names).replace(",", " ").split())


def test_offers_the_values_of_an_option(tool):
    assert offers(tool, "--target", "web") == {"webgpu", "webnn"}
    assert offers(tool, "--external-data", "a") == {"auto", "always"}


def test_asking_runs_nothing(tool, source, here):
    assert offers(tool, source, "out.onnx", "--report", "report.json", "--exp") == {"--explain"}
    assert [path.name for path in here.iterdir()] == [source.name]


def test_unknown_shell(tool):
    assert "neither bash nor zsh" in tool("--completion", "fish", status=2).stderr
