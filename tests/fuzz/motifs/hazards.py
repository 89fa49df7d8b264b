"""Graphs on which a fold that is right on paper loses digits, flips a result or copies a weight."""

from typing import Any

import numpy as np

from tests.fuzz import forms
from tests.fuzz.scope import BOOL, F16, F32, I32, I64, Scope, Value, with_dim

ROUNDER = 12582912  # 1.5 * 2**23. A float that it is added to keeps no fraction.
BEYOND_INT32 = [3_000_000_000, 4_000_000_000, 2**31, 2**31 + 5, 2**32 + 1, -3_000_000_000, 5, 100]


def layer_shape(s: Scope, channels: int) -> tuple[int, ...]:
    return s.rng.choice([(6, channels), (6, channels), (2, channels, 4)])


def per_channel(x: Value) -> tuple[int, ...]:
    return (int(x.shape[1]), 1)[: x.rank - 1]


def weight_shape(x: Value, features: int) -> list[int]:
    return [features, int(x.shape[1]), 1] if x.rank == 3 else [int(x.shape[1]), features]


def layer(s: Scope, x: Value, weight: Value, **more: Any) -> Value:
    """A Conv on three axes, else a Gemm or a MatMul. The channels are on axis 1."""
    if x.rank == 3:
        return s.emit("Conv", x, weight, shape=with_dim(x.shape, 1, weight.shape[0]), **more)
    shape = with_dim(x.shape, 1, weight.shape[1])
    if s.chance(0.5):
        return s.emit("MatMul", x, weight, shape=shape, **more)
    return s.emit("Gemm", x, weight, s.constant([1], x.dtype), shape=shape, **more)


def random_layer(s: Scope, x: Value) -> Value:
    return layer(s, x, s.weight(x.dtype, weight_shape(x, s.rng.randint(2, 4)), 0.5), rounds=True)


def exact_layer(s: Scope, step: float = 1) -> Value:
    """Whole numbers times multiples of `step`, so that no order of summation rounds."""
    x = forms.cast(s, s.input(I32, layer_shape(s, s.rng.choice([4, 10])), s.rng.choice([(0, 1), (-9, 9)])), F32)
    return layer(s, x, s.constant(s.draft.numbers.integers(0, 4, weight_shape(x, 6)) * step, F32))


def scaler(s: Scope) -> None:
    """(x - mean) / std before a layer, on data near the mean."""
    dtype = F16 if s.draft.float_type == F16 else F32
    extremes = [(1013, 3)] if dtype == F16 else [(1.7e9, 128), (3, 1e-8), (1e5, 1)]
    mean, std = s.rng.choice([*extremes, (0.45, 0.22)])
    x = s.input_near(dtype, layer_shape(s, s.rng.randint(2, 4)), mean, std)
    means, stds = (np.full(s.rng.choice([(), per_channel(x)]), number) for number in (mean, std))
    centred = s.emit("Sub", x, s.constant(means, dtype), rounds=True)
    op, factors = ("Div", stds) if s.chance(0.7) else ("Mul", 1 / stds)
    s.offer(random_layer(s, s.emit(op, centred, s.constant(factors, dtype), rounds=True)))


def divided(s: Scope, x: Value) -> Value:
    divisor, op = s.rng.choice([3, 7, 10]), s.rng.choice(["Div", "Div", "Mul", "BatchNormalization"])
    if op != "BatchNormalization":
        return s.emit(op, x, s.constant(divisor if op == "Div" else 1 / divisor, F32))
    parameters = [s.constant(np.full(per_channel(x)[0], number), F32) for number in (1, 0, 0, divisor**2)]
    return s.emit(op, x, *parameters, epsilon=0.0)


def jump_after_layer(s: Scope) -> None:
    """Many quotients are whole or tied, so their last bit decides."""
    x, kind = divided(s, exact_layer(s)), s.rng.randrange(4)
    if kind == 0:
        s.offer(s.emit(s.rng.choice(["Floor", "Ceil"]), x))
    elif kind == 1:
        s.offer(s.emit("Equal" if s.opset >= 11 else "Less", x, s.constant(1, F32), dtype=BOOL))
    elif kind == 2:
        s.offer(forms.cast(s, x, s.rng.choice([I32, I64])))
    else:
        s.offer(s.emit("ArgMax", x, dtype=I64, shape=with_dim(x.shape, 1, 1), axis=1))


def rounded(s: Scope, x: Value) -> Value:
    op, number = s.rng.choice([("Sub", ROUNDER), ("Add", -ROUNDER)])
    return s.emit(op, s.emit("Add", x, s.constant(ROUNDER, F32)), s.constant(number, F32))


def cancelling_steps(s: Scope) -> None:
    if s.chance(0.5):
        s.offer(rounded(s, exact_layer(s, step=0.25)))
    else:
        s.offer(random_layer(s, rounded(s, s.input(F32, layer_shape(s, 4)))))


def truncation_to_bool(s: Scope) -> None:
    """0.5 is true, and false by way of an integer."""
    x = s.constant([0.5, -0.25, 2, 0], F32) if s.chance(0.5) else s.input(F32, [4])
    truncated = forms.cast(s, x, s.rng.choice([I32, I64]))
    mask = forms.cast(s, s.emit("Identity", truncated) if s.chance(0.3) else truncated, BOOL)
    s.offer(s.emit("Xor", mask, s.input(BOOL, [4])))


def ordering_beyond_int32(s: Scope) -> None:
    if s.opset < 13:
        return
    k, kind = s.constant(s.draft.numbers.choice(BEYOND_INT32, 8)), s.rng.randrange(3)
    if kind == 0:
        k = forms.clip(s, k, 0, s.rng.choice([100, 3_500_000_000]))
    elif kind == 1:
        k = s.emit(s.rng.choice(["Min", "Max"]), k, s.constant(s.rng.choice(BEYOND_INT32)))
    else:
        k = forms.reduce(s, s.rng.choice(["ReduceMax", "ReduceMin"]), k, [0], keep=True)
    s.offer(s.emit("Add", k, s.input(I64, ())))


def stale_size(s: Scope) -> None:
    """Of two equal nodes, one is stated with the size that it was traced at. A Shape reads the other."""
    if s.depth:
        return
    x, op = s.input(F32, ("N", 4)), s.rng.choice(["Relu", "Tanh"])
    stale, measured = [s.emit(op, x), s.emit(op, x)][:: s.rng.choice([1, 1, -1])]
    s.misstate(stale, (1, 4))
    count = forms.cast(s, forms.dimension(s, measured, 0), F32)
    s.keep(s.emit("Neg", stale), s.emit("Div", measured, count, rounds=True))


def wide_weight(s: Scope) -> tuple[Value, Value]:
    """An input, and a square weight of which a copy shows. A few copies of the widest pass the default limit."""
    width = s.rng.choice([64, 64, 320])
    return s.input(F32, (2, width)), s.weight(F32, (width, width), width**-0.5)


def shared_by_scaled_layers(s: Scope) -> None:
    x, weight = wide_weight(s)
    for index in range(s.rng.randint(2, 6)):
        product = s.emit("MatMul", x, weight, rounds=True)
        x = s.emit("Tanh", s.emit("Mul", product, s.constant(0.5 + index / 8, F32), rounds=True))
    s.offer(x)


MOTIFS = [scaler, jump_after_layer, cancelling_steps, truncation_to_bool, ordering_beyond_int32, stale_size]
MOTIFS += [shared_by_scaled_layers]
