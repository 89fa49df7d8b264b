"""Activations and norms as exporters spell them, between two layers. Runtimes fuse them only while they are whole."""

from tests.fuzz import forms
from tests.fuzz.scope import F32, Scope, Value

WIDTH = 8


def step(s: Scope, op: str, x: Value, operand: Value | float) -> Value:
    return s.emit(op, x, operand if isinstance(operand, Value) else s.constant(operand, F32), rounds=True)


def mean(s: Scope, x: Value) -> Value:
    return forms.reduce(s, "ReduceMean", x, [x.rank - 1], keep=True)


def gelu(s: Scope, x: Value) -> Value:
    gate = step(s, "Add", s.emit("Erf", step(s, "Div", x, 2**0.5)), 1)
    if s.chance(0.7):
        return step(s, "Mul", step(s, "Mul", x, gate), 0.5)
    return step(s, "Mul", step(s, "Mul", x, 0.5), gate)


def rms_norm(s: Scope, x: Value) -> Value:
    deviation = s.emit("Sqrt", step(s, "Add", mean(s, step(s, "Pow", x, 2)), 1e-5))
    return step(s, "Mul", step(s, "Div", x, deviation), s.weight(F32, [WIDTH]))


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


MOTIFS = [between_layers, between_layers]
