"""Q/DQ pairs and quantized weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from tests.fuzz import forms
from tests.fuzz.scope import F16, F32, I32, Dim, Scope, Type, Value

I8, U8, I16, U16 = map(np.dtype, ["i1", "u1", "i2", "u2"])
I4 = helper.tensor_dtype_to_np_dtype(TensorProto.INT4)
GRID_LIMIT = 4
SATURATING_MODES = ("safe", "all")  # Those of --qdq-clip under which data may leave a pair's range at either end.


class Quantizer:
    """A scale and a zero point. Under remove-qdq they hold each integer up to ±GRID_LIMIT, or saturate at 0."""

    def __init__(self, s: Scope, x: Value, per_axis: bool) -> None:
        self.s, self.float_type = s, x.dtype
        contrib = x.dtype == F32 and s.chance(0.2)
        self.stored: Type = s.rng.choice([I8, U8, I16, U16] if contrib or s.opset >= 21 else [I8, U8])
        self.attributes: dict[str, Any] = {"domain": "com.microsoft"} if contrib else {}
        shape = []
        if per_axis and s.opset >= 13 and s.draft.qdq_clip != "all" and forms.static_axes(x):
            axis, length = s.rng.choice(forms.static_axes(x))
            self.attributes["axis"], shape = forms.spelled(s, axis, x.rank), [length]
        scales = [0.5, 0.25, 0.0625] if s.draft.qdq_clip else [0.25, 0.1, 0.013]
        self.scales = s.draft.numbers.choice(scales, shape)
        lowest, highest = np.iinfo(self.stored).min, np.iinfo(self.stored).max
        one_sided = s.draft.qdq_clip != "none" and s.chance(0.3)
        self.zeros = np.full(shape, lowest if one_sided else (lowest + highest + 1) // 2 + s.rng.choice([0, 0, 5]))
        self.implicit_zero = self.stored == U8 and one_sided and not contrib and s.chance(0.5)
        self.parameters = self.store_parameters()

    def store_parameters(self) -> list[Value]:
        scale = self.s.constant(self.scales, self.float_type)
        return [scale] if self.implicit_zero else [scale, self.s.constant(self.zeros, self.stored)]

    def pair(self, x: Value) -> Value:
        s = self.s
        stored = s.emit("QuantizeLinear", x, *self.parameters, dtype=self.stored, **self.attributes)
        parameters = self.store_parameters() if s.chance(0.2) else self.parameters
        if s.chance(0.1):
            s.offer(s.emit("DequantizeLinear", stored, *parameters, dtype=x.dtype, **self.attributes))
        return s.emit("DequantizeLinear", stored, *parameters, dtype=x.dtype, **self.attributes)


def quantizable(s: Scope) -> Value:
    """Under remove-qdq the data lies on every quantizer's grid, so that removing a pair must change nothing."""
    x = s.floats((0, 1, 2, 3, 4, 5), steady=True)
    if x.dtype == F16 and s.opset >= 19 and not s.draft.qdq_clip:
        return x
    x = forms.as_float32(s, x)
    if s.draft.qdq_clip:
        saturates = s.draft.qdq_clip in SATURATING_MODES
        x = s.emit("Floor", s.emit("Mul", x, s.constant(20 if saturates else 3, F32)))
        if not saturates or s.chance(0.3):
            x = forms.clip(s, x, -GRID_LIMIT, GRID_LIMIT)
    return s.emit(s.rng.choice(["Relu", "Abs", "Neg"]), x) if s.chance(0.3) else x


def pairs(s: Scope) -> None:
    if s.opset < 10:
        return
    x = quantizable(s)
    for _ in range(1 if x.dtype == F16 or s.draft.qdq_clip in SATURATING_MODES else s.rng.randint(1, 2)):
        x = Quantizer(s, x, per_axis=s.chance(0.25)).pair(x)
    s.offer(x)


def quantized_split_and_concat(s: Scope) -> None:
    if s.opset < 10:
        return
    x = quantizable(s)
    if x.rank == 0 or x.dtype == F16:
        return
    quantizer, axis, count = Quantizer(s, x, per_axis=False), s.rng.randrange(x.rank), s.rng.randint(3, 7)
    parts = [quantizer.pair(x), quantizer.pair(s.emit("Neg", x))]
    joined = quantizer.pair(forms.concat(s, s.rng.choices(parts, k=count), axis))
    if s.chance(0.4):
        s.offer(joined)
        return
    for part in s.rng.sample(forms.split(s, joined, axis, [x.shape[axis]] * count), 2):
        s.offer(quantizer.pair(part) if s.chance(0.8) else part)


def quantized_weight(s: Scope, shape: Sequence[Dim]) -> Value:
    dims = [dim if isinstance(dim, int) else 1 for dim in shape]
    stored = s.rng.choice([I8, U8, I32, *([I16, I4] if s.opset >= 21 else [])])
    lowest = 0 if stored == U8 else -8
    scale_shape: list[int] = []
    attributes = {}
    if s.opset >= 13 and dims and s.chance(0.5):
        axis = s.rng.randrange(len(dims))
        attributes["axis"], scale_shape = forms.spelled(s, axis, len(dims)), [dims[axis]]
        if s.opset >= 21 and len(dims) > 1 and s.chance(0.4):
            attributes["block_size"], scale_shape = 2, [*dims[:axis], (dims[axis] + 1) // 2, *dims[axis + 1 :]]
    data, zero = (s.draft.numbers.integers(lowest, lowest + 16, size) for size in (dims, scale_shape))
    inputs = [s.constant(data, stored), s.weight(F32, scale_shape, 0.05, positive=True)]
    if stored != I32 and s.chance(0.7):
        inputs.append(s.constant(zero, stored))
    return s.emit("DequantizeLinear", *inputs, dtype=F32, shape=dims, rounds=True, **attributes)


def quantized_operand(s: Scope) -> None:
    if s.opset >= 10:
        x = forms.as_float32(s, s.floats())
        s.offer(s.emit(s.rng.choice(["Add", "Mul"]), x, quantized_weight(s, x.shape[s.rng.randint(0, x.rank) :])))


MOTIFS = [pairs, pairs, quantized_split_and_concat, quantized_operand]
