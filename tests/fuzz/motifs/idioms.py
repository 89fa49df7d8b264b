"""Activations and norms as exporters spell them, between two layers. Runtimes fuse them only while they are whole.

And the forms for which there is a faster one.
"""

from tests.fuzz import forms
from tests.fuzz.scope import BOOL, F32, Scope, Value

WIDTH = 8


def step(s: Scope, op: str, x: Value, operand: Value | float) -> Value:
    return s.emit(op, x, operand if isinstance(operand, Value) else s.constant(operand, F32), rounds=True)


def mean(s: Scope, x: Value) -> Value:
    return forms.reduce(s, "ReduceMean", x, [x.rank - 1], keep=True)


def gelu(s: Scope, x: Value) -> Value:
    gate = step(s, "Add", s.emit("Erf", step(s, "Div", x, 2**0.5)), 1)
    if s.chance(0.2):
        return step(s, "Mul", x, step(s, "Mul", gate, 0.5))
    if s.chance(0.7):
        return step(s, "Mul", step(s, "Mul", x, gate), 0.5)
    return step(s, "Mul", step(s, "Mul", x, 0.5), gate)


def rms_norm(s: Scope, x: Value) -> Value:
    deviation = s.emit("Sqrt", step(s, "Add", mean(s, step(s, "Pow", x, 2)), 1e-5))
    normal = step(s, "Mul", x, s.emit("Reciprocal", deviation)) if s.chance(0.3) else step(s, "Div", x, deviation)
    return step(s, "Mul", normal, s.weight(F32, [WIDTH]))


def layer_norm(s: Scope, x: Value) -> Value:
    return step(s, "Add", rms_norm(s, step(s, "Sub", x, mean(s, x))), s.weight(F32, [WIDTH]))


def hard_swish(s: Scope, x: Value) -> Value:
    return step(s, "Div", step(s, "Mul", x, forms.clip(s, step(s, "Add", x, 3), 0, 6)), 6)


def dense(s: Scope, x: Value) -> Value:
    y = step(s, "MatMul", x, s.weight(F32, [WIDTH, WIDTH], WIDTH**-0.5))
    return step(s, "Add", y, s.weight(F32, [WIDTH])) if s.chance(0.5) else y


def between_layers(s: Scope) -> None:
    if s.opset >= 9:
        x = s.input(F32, (*s.random_shape(s.rng.randint(1, 2)), WIDTH))
        y = dense(s, s.rng.choice([gelu, gelu, rms_norm, layer_norm, hard_swish])(s, dense(s, x)))
        s.draft.idiom_depths.add(s.depth)
        s.keep(y)
        s.offer(y)


def gated_residual(s: Scope) -> Value:
    x = s.input(F32, (s.rng.choice([1, "N"]), 2, 4, 4))
    gate = step(
        s, "Mul", step(s, "Mul", x, forms.reduce(s, "ReduceMean", x, [2, 3], keep=True)), s.weight(F32, [2, 1, 1])
    )
    return step(s, "Add", step(s, "Add", gate, s.weight(F32, [2, 1, 1])) if s.chance(0.5) else gate, x)


def temporal_conv(s: Scope) -> Value:
    groups, pads = s.rng.choice([1, 16]), s.rng.choice([[3, 3], [6, 0]])
    x, weight = s.input(F32, (1, 16, s.rng.choice([3, "W"]))), s.weight(F32, [16, 16 // groups, 7], 0.1)
    y = s.emit("Conv", x, weight, rounds=True, group=groups, pads=pads)
    return s.emit(s.rng.choice(["Relu", "Tanh", "Neg"]), y)


def guarded_attention(s: Scope) -> Value:
    x = s.input(F32, (2, 4, 4))
    q, v = (step(s, "MatMul", x, s.weight(F32, [4, 4], 0.3)) for _ in range(2))
    scores = step(s, "Add", step(s, "MatMul", q, q), s.constant([0, 0, s.rng.choice([-100, -1e4]), 0], F32))
    weights = s.emit("Softmax", scores, axis=2)
    guarded = s.emit("Where", s.emit("IsNaN", weights, dtype=BOOL), s.constant(0, F32), weights, dtype=F32)
    return step(s, "MatMul", guarded, v)


def shuffled(s: Scope) -> Value:
    x = s.input(F32, (1, 8, 2, 2))
    cells, order, shape = s.rng.choice(
        [((1, 2, 4, 2, 2), [0, 2, 1, 3, 4], x.shape), ((1, 2, 2, 2, 2, 2), [0, 1, 4, 2, 5, 3], (1, 2, 4, 4))]
    )
    moved = s.emit("Transpose", forms.reshape(s, x, cells, cells), shape=[cells[axis] for axis in order], perm=order)
    return forms.reshape(s, moved, [int(dim) for dim in shape], shape)


def idiom_or_slow_form(s: Scope) -> None:
    if s.opset < 9 or s.chance(0.3):
        between_layers(s)
    else:
        s.keep(s.rng.choice([gated_residual, temporal_conv, guarded_attention, shuffled])(s))


MOTIFS = [between_layers, idiom_or_slow_form]
