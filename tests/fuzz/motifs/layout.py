"""Runs of operators that move or convert data, many of which change nothing."""

import math

from tests.fuzz import forms
from tests.fuzz.forms import INT64_MAX, INT64_MIN
from tests.fuzz.scope import BOOL, F16, F32, F64, I32, I64, Scope, Value, product, with_dim


def reshaped(s: Scope, x: Value) -> Value:
    kept = s.rng.randint(0, x.rank)
    head = [0 if isinstance(dim, str) or s.chance(0.4) else dim for dim in x.shape[:kept]]
    if kept == x.rank and kept:
        return forms.reshape(s, x, head, x.shape)
    rest = product(x.shape[kept:])
    if isinstance(rest, int) and rest % 2 == 0 and s.chance(0.5):
        return forms.reshape(s, x, [*head, s.rng.choice([2, -1]), rest // 2], [*x.shape[:kept], 2, rest // 2])
    return forms.reshape(s, x, [*head, -1], [*x.shape[:kept], rest])


def squeezed_or_unsqueezed(s: Scope, x: Value) -> Value:
    ones = [axis for axis, dim in enumerate(x.shape) if dim == 1]
    if ones and s.chance(0.6):
        return forms.squeeze(s, x, s.rng.choice(ones))
    return forms.unsqueeze(s, x, s.rng.randint(0, x.rank))


def flattened(s: Scope, x: Value) -> Value:
    if x.rank == 0 or (s.opset < 9 and x.dtype.kind != "f"):
        return x
    axis = s.rng.randint(0, x.rank)
    return s.emit("Flatten", x, shape=[product(x.shape[:axis]), product(x.shape[axis:])], axis=axis)


def transposed(s: Scope, x: Value) -> Value:
    if x.rank == 0 or s.chance(0.2):
        return s.emit("Transpose", x, shape=x.shape[::-1]) if x.rank else x
    order = s.rng.sample(range(x.rank), x.rank)
    return s.emit("Transpose", x, shape=[x.shape[axis] for axis in order], perm=order)


def sliced(s: Scope, x: Value) -> Value:
    if x.rank == 0:
        return x
    axis = s.rng.randrange(x.rank)
    dim = x.shape[axis]
    bounds = [(0, INT64_MAX, 1), (0, 2**31 - 1, 1), (0, 2, 1), (-2, INT64_MAX, 1), (INT64_MIN, 3, 1), (0, 1, 1)]
    if isinstance(dim, int) and dim > 1:
        bounds += [(1, dim, 1), (0, -1, 1), (0, dim, 1), (1, 99, 1)]
    if s.opset >= 10:
        bounds += [(0, INT64_MAX, 2), (-1, INT64_MIN, -1), (INT64_MAX, INT64_MIN, -2)]
    return forms.sliced(s, x, axis, *s.rng.choice(bounds))


def padded(s: Scope, x: Value) -> Value:
    if x.rank == 0 or x.dtype.kind != "f":
        return x
    pads = s.rng.choices([0, 0, 0, s.rng.randint(0, 1)], k=2 * x.rank)
    return forms.pad(s, x, pads, s.rng.choice([0, 0, 1.5]), s.rng.choice([None, None, "edge"]))


def cast_and_back(s: Scope, x: Value) -> Value:
    if x.dtype.kind != "f":
        through = s.rng.choice([I32, I64, BOOL, x.dtype])
    else:
        through = s.rng.choice([F32, F64, x.dtype, *([F16] if s.chance(0.2) else [])])
        if not x.noise and s.chance(0.2):
            x, through = s.emit("Tanh", forms.as_float32(s, x)), s.rng.choice([I32, I64, BOOL])
    if s.opset >= 15 and s.chance(0.2):
        return s.emit("CastLike", forms.cast(s, x, through), x, dtype=x.dtype)
    return forms.cast(s, forms.cast(s, x, through), x.dtype)


def neutral_arithmetic(s: Scope, x: Value) -> Value:
    """Some of these do change the sign of a zero, or the rank."""
    if x.dtype not in (F16, F32, F64, I32, I64):
        return x
    op, number = s.rng.choice([("Mul", 1), ("Div", 1), ("Add", 0.0), ("Add", -0.0), ("Sub", 0.0), ("Mul", 0)])
    rank = s.rng.randint(0, x.rank + 1)
    operand = s.constant(s.draft.numbers.choice([number], [1] * rank), x.dtype)
    operands = (operand, x) if op != "Div" and s.chance(0.3) else (x, operand)
    return s.emit(op, *operands, shape=(1,) * (rank - x.rank) + x.shape)


def passed_on(s: Scope, x: Value) -> Value:
    kind = s.rng.randrange(5)
    if kind == 0 and x.dtype == F32:
        inference = [s.constant(0.5, F32), s.constant(False, BOOL)] if s.opset >= 12 and s.chance(0.5) else []
        return s.emit("Dropout", x, *inference)
    if kind == 1 and x.rank:
        return s.emit("Concat", x, axis=s.rng.randrange(x.rank))
    if kind == 2 and x.rank and s.opset >= 8:
        target = with_dim((1,) * x.rank, 0, 2 if x.shape[0] == 1 and s.chance(0.5) else 1)
        return s.emit("Expand", x, s.constant(target), shape=with_dim(x.shape, 0, product([x.shape[0], target[0]])))
    if kind == 3 and x.rank:
        return s.emit("Tile", x, s.constant([1] * x.rank))
    return s.emit("Identity", x)


def gathered(s: Scope, x: Value) -> Value:
    if not forms.static_axes(x):
        return x
    axis, dim = s.rng.choice(forms.static_axes(x))
    if s.chance(0.4):
        index = s.constant(s.rng.randrange(-dim if s.opset >= 11 else 0, dim))
        return s.emit("Gather", x, index, axis=axis, shape=x.shape[:axis] + x.shape[axis + 1 :])
    taken = list(range(dim))[:: s.rng.choice([1, 1, -1, 2])][:8]
    return s.emit("Gather", x, s.constant(taken), axis=axis, shape=with_dim(x.shape, axis, len(taken)))


def clipped(s: Scope, x: Value) -> Value:
    if x.dtype != F32:
        return x
    if s.chance(0.3):
        return s.emit("Relu", x)
    return forms.clip(s, x, s.rng.choice([-math.inf, -1, 0, 0.5]), s.rng.choice([0.5, 1, 6, math.inf]))


def through_sequence(s: Scope, x: Value) -> Value:
    if s.opset < 11 or x.rank == 0 or x.dtype not in (F32, I64):
        return x
    sequence, axis = s.value(x.dtype, (), x.noise), s.rng.randrange(x.rank)
    if s.chance(0.5):
        s.add_node("SplitToSequence", [x], [sequence], axis=axis)
        element, whole = with_dim(x.shape, axis, 1), x.shape
    else:
        s.add_node("SequenceConstruct", [x, s.emit("Abs", x)], [sequence])
        element, whole = x.shape, with_dim(x.shape, axis, product([x.shape[axis], 2]))
    if s.chance(0.6):
        return s.emit("SequenceAt", sequence, s.constant(s.rng.choice([0, -1])), shape=element)
    return s.emit("ConcatFromSequence", sequence, axis=axis, shape=whole)


RESHAPES = [reshaped, squeezed_or_unsqueezed, flattened]
STEPS = [*RESHAPES, transposed, sliced, padded, cast_and_back, neutral_arithmetic, passed_on]
STEPS += [gathered, clipped, through_sequence]


def run_of_steps(s: Scope) -> None:
    x = s.find(lambda _: True) or s.floats()
    steps = s.rng.choice([STEPS, STEPS, RESHAPES, [s.rng.choice(STEPS)]])
    for _ in range(s.rng.randint(1, 4)):
        if s.chance(0.15):
            s.offer(x)
        x = s.rng.choice(steps)(s, x)
    s.offer(x)


MOTIFS = [run_of_steps] * 5
