"""Arithmetic in int64, on both sides of the limits of int32."""

from tests.fuzz import forms
from tests.fuzz.scope import BOOL, F32, I32, I64, Scope, Value

EDGE = 2**31
RANGES = [(0, 9), (-9, 9), (0, 50000), (-46341, 46341), (0, EDGE - 1), (-EDGE, 0), (EDGE - 9, EDGE + 1)]
NUMBERS = [1, 2, 3, 7, -2, -3, 46341, 2**16, 2**30, EDGE - 9, EDGE - 2, EDGE - 1, EDGE, -EDGE, 1 - EDGE]


def source(s: Scope) -> Value:
    kind = s.rng.randrange(6)
    if kind == 0:
        return s.input(I64, s.random_shape(s.rng.randint(1, 2)), s.rng.choice(RANGES))
    if kind == 1:
        return forms.cast(s, s.input(I32, s.random_shape(2), s.rng.choice(RANGES[:-1])), I64)
    if kind == 2:
        return s.find(lambda v: v.dtype == I64) or forms.shape_of(s, s.floats())
    x = forms.as_float32(s, s.floats(steady=True))
    if kind == 3:
        return s.emit("ArgMax", x, dtype=I64, shape=(1, *x.shape[1:]))
    return forms.cast(s, s.emit("Greater", x, s.constant(0, F32), dtype=BOOL), I64)


def number(s: Scope) -> Value:
    chosen = s.rng.choice(NUMBERS[:6] if s.chance(0.6) else NUMBERS)
    return s.constant(chosen, override=s.draft.numbers.choice(NUMBERS, ()))


def step(s: Scope, x: Value) -> Value:
    kind = s.rng.randrange(10)
    if kind == 0 and x.rank:
        ops = ["ReduceSum", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceProd"] if s.opset >= 13 else ["ReduceSum"]
        return forms.reduce(s, s.rng.choice(ops), x, [s.rng.randrange(x.rank)], s.chance(0.5))
    if kind == 1 and x.rank and s.opset >= 11:
        return s.emit("CumSum", x, s.constant(s.rng.randrange(x.rank)), exclusive=s.rng.randint(0, 1))
    if kind == 2 and s.opset >= 12:
        return forms.clip(s, x, *sorted(s.rng.sample(NUMBERS, 2)))
    if kind == 3 and s.opset >= 12:
        return s.emit(s.rng.choice(["Min", "Max"]), x, number(s))
    if kind == 4 and s.opset >= 10:
        return s.emit("Mod", x, number(s), fmod=s.rng.randint(0, 1))
    if kind == 5 and s.opset >= 9:
        mask = s.emit(s.rng.choice(["Less", "Greater", "Equal"]), x, number(s), dtype=BOOL)
        return s.emit("Where", mask, number(s), x, dtype=I64)
    if kind == 6:
        return s.emit(s.rng.choice(["Neg", "Abs"]), x) if s.opset >= 13 else s.emit("Div", x, number(s))
    op = s.rng.choice(["Add", "Sub", "Mul", "Div"])
    return s.emit(op, x, s.like(x) if op != "Div" and s.chance(0.3) else number(s))


def integer_run(s: Scope) -> None:
    x = source(s)
    for _ in range(s.rng.randint(1, 5)):
        if s.chance(0.2):
            s.offer(x)
        x = step(s, x)
    if s.opset >= 10 and s.chance(0.3):
        index = s.emit("Mod", x, s.constant(5))
        x = s.emit("Gather", s.weight(s.draft.float_type, [5, 2]), index, shape=(*x.shape, 2))
    elif s.chance(0.3):
        x = forms.cast(s, x, s.rng.choice([I32, BOOL]))
    s.offer(x)


MOTIFS = [integer_run] * 4
