"""Random Splits of every form, at every opset and limit, give the same parts from the fewest nodes."""

import math
import random
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support.files import save
from tests.support.graphs import op_counts, widest
from tests.support.runtime import assert_identical, execute
from tests.support.text_models import build_model

OPSETS_OF_FORM = {
    "attribute": [7, 11, 12],
    "initializer": [13, 18, 24],
    "constant": [13, 18, 24],
    "input": [13, 18, 24],
    "equal": [7, 11, 13, 17],
    "num_outputs": [18, 24],
}


def random_sizes(rng, form, count):
    if form not in ("equal", "num_outputs"):
        return [rng.randrange(4) for _ in range(count)]
    size = rng.randint(1, 4)
    return [size] * (count - 1) + [size if form == "equal" else rng.randint(max(1, size - count + 1), size)]


def split_model(form, opset, sizes, axis, length):
    """Every part is an output. `length` is that of the axis, or a symbol."""
    count, listed = len(sizes), ",".join(map(str, sizes))
    shape = "{},2" if axis % 2 == 0 else "2,{}"
    declared = {"input": f", int64[{count}] s"}.get(form, "")
    stored = {"initializer": f"<int64[{count}] s = {{{listed}}}>"}.get(form, "")
    node = {
        "attribute": f"Split <axis = {axis}, split = [{listed}]> (x)",
        "equal": f"Split <axis = {axis}> (x)",
        "num_outputs": f"Split <axis = {axis}, num_outputs = {count}> (x)",
    }.get(form, f"Split <axis = {axis}> (x, s)")
    constant = {"constant": f"s = Constant <value_ints = [{listed}]> ()"}.get(form, "")
    outputs = ", ".join(f"float[{shape.format('?')}] o{index}" for index in range(count))
    text = f"g (float[{shape.format(length)}] x{declared}) => ({outputs}) {stored} {{ {constant} $o*{count} = {node} }}"
    return build_model(text, opset)


@pytest.mark.parametrize("form", OPSETS_OF_FORM)
def test_random_splits(tool, form):
    rng = random.Random(form)
    for _ in range(12):
        opset, limit = rng.choice(OPSETS_OF_FORM[form]), rng.randint(2, 8)
        sizes = random_sizes(rng, form, rng.randint(limit + 1, 70))
        axis = rng.randint(-2 if opset >= 11 else 0, 1)
        is_dynamic = rng.random() < 0.5 and not (form == "equal" and opset < 13)
        model = split_model(form, opset, sizes, axis, "L" if is_dynamic else sum(sizes))

        tool(save(model, Path("in.onnx")), "out.onnx", "--max-outputs", limit, "--full-check")

        result = onnx.load("out.onnx")
        assert result.graph.output == model.graph.output
        assert widest(result, ["Split"], "output") <= limit
        assert op_counts(result)["Split"] == math.ceil((len(sizes) - 1) / (limit - 1))
        if form != "input" and not is_dynamic:
            assert {node.op_type for node in result.graph.node} == {"Split"}
        x = np.moveaxis(np.arange(2 * sum(sizes), dtype=np.float32).reshape(-1, 2), 0, axis).copy()
        feeds = {"x": x} | ({"s": np.array(sizes)} if form == "input" else {})
        assert_identical(execute("in.onnx", feeds), execute("out.onnx", feeds))
