"""Arithmetic in int64, on both sides of the limits of int32."""

from tests.fuzz import forms
from tests.fuzz.motifs import layout
from tests.fuzz.scope import BOOL, F32, I32, I64, U64, Scope, Value, product, with_dim

EDGE = 2**31
RANGES = [(0, 9), (-9, 9), (0, 50000), (-46341, 46341), (0, EDGE - 1), (-EDGE, 0), (EDGE - 9, EDGE + 1)]
SMALL_NUMBERS = [1, 2, 3, 7, -2, -3]
NUMBERS_IN_INT32 = [*SMALL_NUMBERS, 46341, 2**16, 2**30, EDGE - 9, EDGE - 2, EDGE - 1, -EDGE, 1 - EDGE]
NUMBERS = [*NUMBERS_IN_INT32, EDGE, -1 - EDGE]


def indices(s: Scope, x: Value) -> Value:
    kind = s.rng.randrange(3)
    if kind == 0 and s.opset >= 10:
        values, found = (s.value(dtype, with_dim(x.shape, -1, 1)) for dtype in (x.dtype, I64))
        s.add_node("TopK", [x, s.constant([1])], [values, found])
        return found
    if kind == 1 and s.opset >= 9:
        filled = forms.pad(s, forms.reshape(s, x, [-1], [product(x.shape)]), [0, 1], 1)
        return s.emit("NonZero", filled, dtype=I64, shape=[1, f"nonzero({filled.name})"])
    return s.emit(s.rng.choice(["ArgMax", "ArgMin"]), x, dtype=I64, shape=(1, *x.shape[1:]))


def source(s: Scope) -> Value:
    kind = s.rng.randrange(7)
    if kind == 0:
        return s.input(I64, s.random_shape(s.rng.randint(1, 2)), s.rng.choice(RANGES))
    if kind == 1:
        return forms.cast(s, s.input(I32, s.random_shape(2), s.rng.choice(RANGES[:-1])), I64)
    if kind == 2:
        return s.find(lambda v: v.dtype == I64) or forms.shape_of(s, s.floats())
    x = forms.as_float32(s, s.floats(steady=True))
    if kind == 3:
        return indices(s, x)
    return forms.cast(s, s.emit("Greater", x, s.constant(0, F32), dtype=BOOL), I64)


def number(s: Scope) -> Value:
    chosen = s.rng.choice(SMALL_NUMBERS if s.chance(0.6) else NUMBERS)
    return s.constant(chosen, override=s.draft.numbers.choice(NUMBERS, ()))


def arithmetic(s: Scope, x: Value) -> Value:
    op = s.rng.choice(["Add", "Sub", "Mul", "Div"])
    if op == "Div":
        return s.emit(op, x, number(s))
    operands = [x, s.like(x) if s.chance(0.3) else number(s)]
    return s.emit(op, *operands[:: s.rng.choice([1, 1, -1])], shape=x.shape)


def reduced(s: Scope, x: Value) -> Value:
    if x.rank == 0:
        return x
    others = ["ReduceMax", "ReduceMin", "ReduceProd", "ReduceL1", "ReduceSumSquare", "ReduceMean"]
    op = s.rng.choice(others) if s.opset >= 13 and s.chance(0.6) else "ReduceSum"
    return forms.reduce(s, op, x, [s.rng.randrange(x.rank)], s.chance(0.5))


def summed_up(s: Scope, x: Value) -> Value:
    if x.rank == 0:
        return x
    if isinstance(x.shape[-1], int) and s.chance(0.4):
        matrix = s.constant(s.draft.numbers.choice(SMALL_NUMBERS, [x.shape[-1], 2]))
        return s.emit("MatMul", x, matrix, shape=with_dim(x.shape, -1, 2))
    return s.emit("CumSum", x, s.constant(s.rng.randrange(x.rank)), exclusive=s.rng.randint(0, 1))


def limited(s: Scope, x: Value) -> Value:
    low, high = sorted(s.rng.sample(NUMBERS_IN_INT32, 2))
    if s.chance(0.5):
        return forms.clip(s, x, low, high)
    return s.emit(s.rng.choice(["Min", "Max"]), x, s.constant(low))


def remainder(s: Scope, x: Value) -> Value:
    return s.emit("Mod", x, number(s), fmod=s.rng.randint(0, 1))


def selected(s: Scope, x: Value) -> Value:
    mask = s.emit(s.rng.choice(["Less", "Greater", "Equal"]), x, number(s), dtype=BOOL)
    return s.emit("Where", mask, number(s), x, dtype=I64)


def unary(s: Scope, x: Value) -> Value:
    op = s.rng.choice(["Neg", "Abs", "Sign", "Pow"])
    return s.emit(op, x, s.constant(2) if op == "Pow" else None)


def bitwise(s: Scope, x: Value) -> Value:
    op = s.rng.choice(["BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot"])
    return s.emit(op, x, None if op == "BitwiseNot" else number(s))


def unsigned(s: Scope, x: Value) -> Value:
    return forms.cast(s, s.emit("Mod", forms.cast(s, x, U64), s.constant(abs(s.rng.choice(NUMBERS)), U64)), I64)


def moved(s: Scope, x: Value) -> Value:
    return s.rng.choice(layout.STEPS)(s, x)


# Each with the first opset at which ONNX Runtime runs it on int64.
STEPS = [(arithmetic, 7)] * 4 + [(reduced, 7), (reduced, 7), (moved, 7), (selected, 9), (remainder, 10)]
STEPS += [(unsigned, 10), (summed_up, 11), (limited, 12), (unary, 13), (bitwise, 18)]


def integer_run(s: Scope) -> None:
    x, steps = source(s), [step for step, since in STEPS if s.opset >= since]
    for _ in range(s.rng.randint(1, 5)):
        if s.chance(0.2):
            s.offer(x)
        x = s.rng.choice(steps)(s, x)
    if s.opset >= 10 and s.chance(0.3):
        index = s.emit("Mod", x, s.constant(5))
        x = s.emit("Gather", s.weight(s.draft.float_type, [5, 2]), index, shape=(*x.shape, 2))
    elif s.chance(0.3):
        x = forms.cast(s, x, s.rng.choice([I32, BOOL]))
    s.offer(x)


MOTIFS = [integer_run] * 4
