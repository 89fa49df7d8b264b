"""Limits of docs/limits.md. Nesting is in test_bad_input.py, and 2 GB in test_large_models.py."""

import resource
from pathlib import Path

import pytest

from bench.size import WORKLOADS
from tests.support.files import names_in, save
from tests.support.text_models import build_model

IMPORTS = 'opset_import: ["" : 18, "local" : 1]'


def with_functions(bodies):
    """The graph calls the first of them, which is `f0`."""
    text = f"<ir_version: 10, {IMPORTS}> g (float[2] x) => (float[2] y) {{ y = local.f0 (x) }}"
    for index, body in enumerate(bodies):
        text += f'<domain: "local", {IMPORTS}> f{index} (a) => (b) {{ {body} }}'
    return save(build_model(text), Path("in.onnx"))


def nested_calls(depth):
    return with_functions([*(f"b = local.f{index + 1} (a)" for index in range(depth - 1)), "b = Relu (a)"])


def side_by_side(count):
    return with_functions(["b = Relu (a)"] * count)


def test_more_functions_than_the_checker_takes(tool):
    tool("check", side_by_side(10_000))
    source = side_by_side(10_001)
    assert "limit" in tool("check", source, status=1).stderr
    assert "loads both" in tool(source, "out.onnx").stderr
    assert Path("out.onnx").read_bytes() == source.read_bytes()


def test_calls_up_to_the_limit_and_beyond(tool, here):
    tool("check", nested_calls(100))
    source = nested_calls(3000)
    refusal = tool(source, "out.onnx", status=3).stderr
    assert "limit" in refusal
    assert "--skip-check" in refusal
    assert names_in(here) == ["in.onnx"]
    tool(source, "out.onnx", "--skip-check")
    assert Path("out.onnx").read_bytes() == source.read_bytes()


def test_input_too_large_to_draw(tool):
    source = save(build_model("g (float[65536,32769] x) => (float[65536,32769] y) { y = Relu (x) }"), Path("in.onnx"))
    assert "too large to draw" in tool("verify", source, source, status=3).stderr


def test_inlining_past_five_million_nodes_is_declined(tool):
    def chain(op, length):
        return " ".join(f"v{index + 1} = {op} (v{index})" for index in range(length)).replace("v0", "a")

    calls = chain("local.f", 2300)
    model = build_model(
        f"<ir_version: 10, {IMPORTS}> g (float[2] a) => (float[2] v2300) {{ {calls} }}"
        f'<domain: "local", {IMPORTS}> f (a) => (v2300) {{ {chain("Neg", 2300)} }}'
    )
    assert "too-large" in tool(save(model, Path("in.onnx")), "--dry-run", "--inline-functions", "--explain").stdout


@pytest.mark.parametrize("name", ["nodes", "chain", "split"])
def test_the_stack_does_not_grow_with_the_graph(tool, here, name):
    build, _ = WORKLOADS[name]
    source, stack = save(build(10_000, here), Path("in.onnx")), 256 << 10
    done = tool(source, "out.onnx", "-O", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (stack, stack)))
    assert "split-tree" in done.stdout
