"""Models that fail in the browser give the CPU's numbers after --target webgpu."""

import subprocess
import sys

import onnx
import pytest

from models.fetch import CACHE, read_manifest
from tests.browser.chromium import BUILDS
from tests.browser.outcomes import fault_in, run_on_cpu
from tests.real_models.inputs import FEEDS
from tests.support.text_models import build_model
from tests.support.tool import ROOT


def reversal(source, name, count, axis=1, split="Split <axis = {axis}> ({source})"):
    """Cuts `source` into `count` parts and joins them backwards, as the value `name`."""
    cut = split.format(axis=axis, source=source)
    return f"${name}_*{count} = {cut}  {name} = Concat <axis = {axis}> (${name}_*-{count})\n"


def wide_split(count):
    body = reversal("x", "y", count, split="Split <axis = {axis}> ({source}, sizes)")
    return build_model(
        f"g (float[2, {2 * count}] x) => (float[2, {2 * count}] y) <int64[{count}] sizes = {{$2*{count}}}> {{ {body} }}"
    )


def num_outputs():
    body = reversal("x", "y", 20, split="Split <axis = {axis}, num_outputs = 20> ({source})")
    return build_model(f"g (float[N, 59] x) => (float[N, 59] y) {{ {body} }}", opset=18)


def split_in_if():
    return build_model(
        f"""g (bool c, float[2, 32] x) => (float[2, 32] y) {{
          y = If (c) <then_branch = a () => (float[2, 32] t) {{ {reversal("x", "t", 32)} }},
                      else_branch = b () => (float[2, 32] e) {{ e = Neg (x) }}> }}"""
    )


def birefnet_shaped():
    """59 Splits of 32. Of them 33 cut an image into 1,024 patches, which one Concat stacks as channels."""
    body = "".join(reversal(f"s{i}" if i else "x", f"s{i + 1}", 32, axis=2 + i % 2) for i in range(26))
    body += "$column*32 = Split <axis = 3> (s26)\n"
    body += "".join(f"$patch{i}_*32 = Split <axis = 2> (column{i})\n" for i in range(32))
    body += f"y = Concat <axis = 1> ({', '.join(f'$patch{i}_*32' for i in range(32))})"
    return build_model(f"g (float[1, 3, 64, 64] x) => (float[1, 3072, 2, 2] y) {{ {body} }}")


FAILING_MODELS = {
    "split-32": lambda: wide_split(32),
    "split-300": lambda: wide_split(300),
    "num-outputs": num_outputs,
    "split-in-if": split_in_if,
    "birefnet-shaped": birefnet_shaped,
}


@pytest.mark.parametrize("name", FAILING_MODELS)
def test_fails_before_and_is_right_after(tool, browser, name, tmp_path):
    before, after = tmp_path / "before.onnx", tmp_path / "after.onnx"
    onnx.save(FAILING_MODELS[name](), before)
    feeds, wanted = run_on_cpu(before)

    tool("check", before, "--target", "webgpu", status=1)
    tool(before, after, "--target", "webgpu", "--fail-on-fallback")

    assert fault_in(browser, "jsep", before, feeds, wanted) == "wrong numbers"
    assert "storage buffers" in fault_in(browser, "native", before, feeds, wanted)
    assert [fault_in(browser, build, after, feeds, wanted) for build in BUILDS] == [None, None]


def test_conv_without_attributes_is_right_after(tool, browser, tmp_path):
    before, after = tmp_path / "before.onnx", tmp_path / "after.onnx"
    text = "g (float[1, 2, 5, 5] x, float[2, 2, 3, 1] w_k) => (float[1, 2, 3, 5] y) { y = Conv (x, w_k) }"
    onnx.save(build_model(text), before)
    feeds, wanted = run_on_cpu(before)

    tool(before, after, "--target", "webgpu", "--fail-on-fallback")

    assert "dilations" in fault_in(browser, "jsep", before, feeds, wanted)
    assert [fault_in(browser, build, after, feeds, wanted) for build in BUILDS] == [None, None]


def test_large_tensor_takes_two_bindings(tool, browser, tmp_path):
    """140 MB is two bindings, so seven outputs are one too many. Only the native build binds that way."""
    before, after = tmp_path / "before.onnx", tmp_path / "after.onnx"
    onnx.save(
        build_model(
            """g (float[7, 1] x) => (float[7, 1] y)
            <int64[2] shape = {7, 5000000}, int64[1] last = {4999999}, int64[1] end = {5000000}, int64[1] one = {1}> {
              wide = Expand (x, shape)
              $p*7 = Split <axis = 0> (wide)
            """
            + "".join(f"q{i} = Slice (p{i}, last, end, one)\n" for i in range(7))
            + "y = Concat <axis = 0> ($q*-7) }"
        ),
        before,
    )
    feeds, wanted = run_on_cpu(before)

    tool("check", before, "--target", "webgpu", status=1)
    tool(before, after, "--target", "webgpu", "--no-split-large-tensors")

    assert "storage buffers" in fault_in(browser, "native", before, feeds, wanted)
    assert fault_in(browser, "native", after, feeds, wanted) is None


def real_model(name):
    subprocess.run([sys.executable, "-m", "models.fetch", name], cwd=ROOT, check=True)
    return read_manifest()[name].cached_in(CACHE)


def test_recurrent_model_is_right_after(tool, browser, tmp_path):
    before, after = real_model("silero-vad"), tmp_path / "after.onnx"
    feeds, wanted = run_on_cpu(before, FEEDS["silero-vad"][0])

    tool(before, after, "--target", "webgpu")

    assert [fault_in(browser, build, after, feeds, wanted) for build in BUILDS] == [None, None]
