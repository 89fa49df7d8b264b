"""Everyday floating-point operators, their duplicates, and subgraphs of constants."""

from tests.fuzz import forms
from tests.fuzz.motifs import layout
from tests.fuzz.scope import BOOL, F32, F64, Scope, Value


def activation(s: Scope, x: Value) -> Value:
    op = s.rng.choice(["Neg", "Abs"] if x.dtype == F64 else ["Relu", "Tanh", "Sigmoid", "Neg", "LeakyRelu"])
    return s.emit(op, x, alpha=s.rng.choice([0.1, 0.2]) if op == "LeakyRelu" else None)


def elementwise(s: Scope) -> None:
    x = s.floats()
    s.offer(s.emit(s.rng.choice(["Add", "Sub", "Mul"]), activation(s, x), s.like(x)))


def near_duplicates(s: Scope) -> None:
    """Two nodes that are equal, or differ only in an attribute, an operand or the order of the operands."""
    x = s.floats()
    if s.chance(0.3):
        s.offer(activation(s, x), activation(s, x))
        return
    op, numbers = s.rng.choice(["Add", "Sub", "Mul"]), s.rng.choice([[2.0], [0.0, -0.0], [1.5, 2.5]])
    for _ in range(2):
        operands = [x, s.constant(s.rng.choice(numbers), x.dtype)]
        s.offer(s.emit(op, *operands[:: s.rng.choice([1, 1, -1])], shape=x.shape))


def selection(s: Scope) -> None:
    if s.opset >= 9:
        x = forms.as_float32(s, s.floats(steady=True))
        mask = s.emit("Greater", x, s.constant(0.25, F32), dtype=BOOL)
        for op in s.rng.choices(["Not", "Not", "And", "Or", "Xor"], k=s.rng.randint(0, 2)):
            other = s.constant(s.chance(0.5), BOOL) if s.chance(0.7) else s.like(mask)
            mask = s.emit(op, mask, None if op == "Not" else other)
        s.offer(mask, s.emit("Where", mask, s.like(x), s.weight(F32, ()), dtype=F32))


def reduction(s: Scope) -> None:
    x = forms.as_float32(s, s.floats())
    op = s.rng.choice(["ReduceSum", "ReduceMean", "ReduceMax"])
    s.offer(forms.reduce(s, op, x, [s.rng.randrange(x.rank)], s.chance(0.5)))


def padded_pool(s: Scope) -> None:
    x = forms.as_float32(s, s.floats([3, 4]))
    padded = forms.pad(s, x, [0, 0, *[1] * (x.rank - 2)] * 2, s.rng.choice([0, 0, -1]))
    s.offer(s.emit(s.rng.choice(["MaxPool", "AveragePool"]), padded, shape=x.shape, kernel_shape=[3] * (x.rank - 2)))


def constant_subgraph(s: Scope) -> None:
    x = s.floats()
    k = s.weight(x.dtype, x.shape[s.rng.randrange(x.rank) :])
    if s.opset >= 8 and s.chance(0.3):
        k = s.emit("Expand", s.weight(x.dtype, ()), s.constant(k.shape), shape=k.shape)
    for _ in range(s.rng.randint(1, 3)):
        k = activation(s, k) if s.chance(0.5) else s.emit("Mul", k, s.weight(k.dtype, k.shape), rounds=True)
    s.offer(s.rng.choice(layout.STEPS)(s, k), s.emit("Add", x, k))


MOTIFS = [elementwise, near_duplicates, selection, reduction, padded_pool, constant_subgraph]
