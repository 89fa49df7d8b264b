"""Random windows, slices and index arithmetic: whatever is claimed has to hold wherever the runtime runs."""

import random

import numpy as np
import onnx
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

from tests.support.claims import evaluate, stated_shape
from tests.support.runtime import load_session
from tests.support.text_models import build_model

REJECTED = (ort_errors.Fail, ort_errors.InvalidArgument, ort_errors.RuntimeException)
FAR = 2**63 - 1


def window(rng, kernel):
    padding = rng.choice(["VALID", "SAME_UPPER", "SAME_LOWER", None, None, None])
    pads = f'auto_pad = "{padding}"' if padding else f"pads = {[rng.randrange(kernel), rng.randrange(kernel)]}"
    dilation = 1 if padding and "SAME" in padding else rng.randint(1, 3)
    return f"kernel_shape = [{kernel}], strides = [{rng.randint(1, 4)}], dilations = [{dilation}], {pads}"


def integers(name, *values):
    return f"{name} = Constant <value_ints = {list(values)}> ()"


def convolution(rng, x, y):
    kernel = rng.randint(1, 4)
    weight = f"{y}w = Constant <value = float[1,1,{kernel}] {{$1*{kernel}}}> ()"
    op, extra = rng.choice([("Conv", ""), ("ConvTranspose", f", output_padding = [{rng.randint(0, 1)}]")])
    if x != "x":  # The runtime crashes on a ConvTranspose of an empty tensor.
        op, extra = "Conv", ""
    return f"{weight}  {y} = {op} <{window(rng, kernel)}{extra}> ({x}, {y}w)"


def pooling(rng, x, y):
    op = rng.choice(["MaxPool", "AveragePool", "LpPool"])
    return f"{y} = {op} <{window(rng, rng.randint(1, 4))}, ceil_mode = {rng.randint(0, 1)}> ({x})"


def index(rng, x, name):
    """A constant, or arithmetic on the length of `x`."""
    if rng.random() < 0.6:
        return integers(name, rng.choice([*range(-6, 7), FAR, -FAR, 2**31 - 1]))
    op = rng.choice(["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"])
    constant = integers(f"{name}c", rng.choice([-3, -1, 2, 3, 5]))
    return f"{name}s = Shape <start = 2> ({x})  {constant}  {name} = {op} ({name}s, {name}c)"


def slicing(rng, x, y):
    rest = f"{integers(f'{y}a', -1)}  {integers(f'{y}s', rng.choice([1, 1, 2, 3, -1, -2]))}"
    return f"{index(rng, x, f'{y}b')}  {index(rng, x, f'{y}e')}  {rest}  {y} = Slice ({x}, {y}b, {y}e, {y}a, {y}s)"


def resizing(rng, x, y):
    scale = rng.choice([0.5, 0.3, 1.5, 2.0, 3.0, 1.1])
    return f'{y}s = Constant <value_floats = [1.0, 1.0, {scale}]> ()  {y} = Resize ({x}, "", {y}s)'


def padding(rng, x, y):
    return f"{integers(f'{y}p', 0, 0, rng.randint(-1, 3), 0, 0, rng.randint(0, 3))}  {y} = Pad ({x}, {y}p)"


def random_chain(rng, length):
    layers = rng.choices([convolution, pooling, slicing, resizing, padding], [3, 3, 3, 1, 1], k=rng.randint(1, 3))
    names = ["x", *(f"v{i}" for i in range(len(layers) - 1)), "t"]
    nodes = "  ".join(layer(rng, x, y) for layer, x, y in zip(layers, names, names[1:], strict=False))
    return f"g (float[1,1,{length}] x) => (int64[3] y) {{ {nodes}  y = Shape (t) }}"


def observed_lengths(model, lengths):
    try:
        session = load_session(model.SerializeToString())
    except REJECTED:
        return
    for length in lengths:
        try:
            yield length, session.run(None, {"x": np.ones((1, 1, length), np.float32)})[0][2]
        except REJECTED:
            continue


@pytest.mark.parametrize("seed", range(6))
def test_claims_hold_at_every_length(rewrite, seed):
    rng, confirmed = random.Random(seed), 0
    for _ in range(40):
        static = rng.choice([None, None, rng.randint(1, 12)])
        text = random_chain(rng, static or "L")
        model = build_model(text, opset=rng.choice([19, 22]))
        observed = list(observed_lengths(model, [static] if static else range("ConvTranspose" in text, 14)))
        if not observed:
            continue
        inferred = rewrite(model, "--only", "infer-shapes")
        onnx.checker.check_model(inferred, full_check=True)
        claim = (stated_shape(inferred, "t") or [None])[-1]
        for length, actual in observed if claim is not None else []:
            assert evaluate(str(claim), {"L": length}) == actual, f"{claim} at L = {length} in {text}"
            confirmed += 1
    assert confirmed > 80
