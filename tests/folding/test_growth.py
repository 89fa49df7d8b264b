"""All folds together stay within --fold-limit, and their work is bounded."""

import json

import numpy as np
import onnx
import pytest

from tests.support.graphs import op_counts
from tests.support.promises import assert_settled
from tests.support.runtime import assert_match, execute
from tests.support.text_models import build_model

MIB = 1 << 20


def scaled_layers(count, width):
    layers = " ".join(
        f"k{i} = Constant <value_float = {1 + (i + 1) / 64}> ()  m{i} = MatMul (v{i}, w_a)  s{i} = Mul (m{i}, k{i})"
        f"  v{i + 1} = Tanh (s{i})"
        for i in range(count)
    )
    return build_model(
        f"g (float[1,{width}] v0, float[{width},{width}] w_a) => (float[1,{width}] v{count}) {{ {layers} }}"
    )


def filled_constants(count, elements):
    steps = " ".join(
        f"c{i} = ConstantOfShape <value = float[1] {{{i + 1}}}> (size)  v{i + 1} = Max (v{i}, c{i})"
        for i in range(count)
    )
    return build_model(
        f"g (float[{elements}] v0) => (float[{elements}] v{count}) <int64[1] size = {{{elements}}}> {{ {steps} }}"
    )


def rewrite(tool, model, folder, *flags):
    """Returns the result, what it gained in bytes, and the codes of the refusals."""
    source, target = folder / "in.onnx", folder / "out.onnx"
    onnx.save(model, source)
    report = json.loads(tool(source, target, *flags, "--report", "-").stdout)
    assert_settled(tool, target, flags)
    codes = {entry["code"] for each in report["passes"] for entry in each["declined"]}
    return onnx.load(target), target.stat().st_size - source.stat().st_size, codes


@pytest.mark.parametrize(
    "model",
    [scaled_layers(40, 512), scaled_layers(40, 128), filled_constants(40, 16384), filled_constants(2000, 250)],
    ids=["large-shared-weight", "small-shared-weight", "large-constants", "small-constants"],
)
def test_folds_that_are_too_much_together_are_declined(tool, model, tmp_path):
    _, gained, codes = rewrite(tool, model, tmp_path, "-O")
    assert gained < MIB
    assert "too-large" in codes


def test_a_shared_weight_is_copied_within_the_limit(tool, tmp_path):
    result, gained, _ = rewrite(tool, scaled_layers(4, 128), tmp_path, "-O")
    assert op_counts(result)["Mul"] == 0
    assert gained < MIB


def test_the_last_reader_of_a_weight_needs_no_copy(tool, tmp_path):
    result, _, _ = rewrite(tool, scaled_layers(2, 512), tmp_path, "-O")
    assert op_counts(result)["Mul"] == 0


def test_both_kinds_of_fold_share_the_limit(tool, tmp_path):
    model = onnx.compose.merge_models(
        scaled_layers(11, 128), filled_constants(10, 16384), [], prefix1="a_", prefix2="b_"
    )
    _, gained, _ = rewrite(tool, model, tmp_path, "-O")
    assert gained < MIB


def test_a_higher_limit_lets_them_fold(tool, tmp_path):
    result, _, _ = rewrite(tool, scaled_layers(40, 128), tmp_path, "-O", "--fold-limit", "4MiB")
    assert op_counts(result)["Mul"] == 0


@pytest.mark.parametrize(
    ("size", "step"),
    [
        ("1, 1, 1400, 1400", "MaxPool <kernel_shape = [700, 700]> (c)"),
        ("1, 1, 1400, 1400", "Conv <pads = [99, 99, 99, 99]> (c, c)"),
        ("1, 1, 2000, 2000", "MatMul (c, c)"),
        ("1, 1, 1000, 1000", 'Einsum <equation = "abij,abkl->ab"> (c, c)'),
    ],
)
def test_a_constant_that_takes_too_long_is_declined(tool, size, step, tmp_path):
    model = build_model(f"""g (float x) => (float y) <int64[4] size = {{{size}}}> {{
        c = ConstantOfShape <value = float[1] {{1}}> (size)  h = {step}
        s = ReduceSum <keepdims = 0> (h)  y = Add (x, s) }}""")
    assert "too-slow" in rewrite(tool, model, tmp_path, "-O")[2]


@pytest.mark.parametrize("cut", ["Slice", "Split"])
def test_the_branches_of_a_layer_fold_together(tool, cut, tmp_path):
    count = 300
    cuts = f"$b*{count} = Split <axis = 1> (m)"
    if cut == "Slice":
        cuts = " ".join(
            f"f{i} = Constant <value_ints = [{i}]> ()  e{i} = Constant <value_ints = [{i + 1}]> ()"
            f"  b{i} = Slice (m, f{i}, e{i}, axis)"
            for i in range(count)
        )
    scales = " ".join(f"k{i} = Constant <value_float = {i + 2}.0> ()  s{i} = Mul (b{i}, k{i})" for i in range(count))
    model = build_model(f"""g (float[2,4] x, float[4,{count}] w_a) => (float[2,{count}] y) <int64[1] axis = {{1}}> {{
        m = MatMul (x, w_a)  {cuts}  {scales}  y = Concat <axis = 1> ($s*{count}) }}""")
    result, _, _ = rewrite(tool, model, tmp_path, "--fold-affine")
    assert op_counts(result)["Mul"] == 0
    feeds = {"x": np.arange(8, dtype=np.float32).reshape(2, 4)}
    assert_match(execute(tmp_path / "in.onnx", feeds), execute(tmp_path / "out.onnx", feeds), "rounding")
