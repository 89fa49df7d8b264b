"""Operators that ONNX defines by a function body, which is what lowering turns them into."""

from tests.fuzz.scope import F32, Scope, Value

# With the first opset that has each.
ACTIVATIONS = {
    "Softsign": 7,
    "Softplus": 7,
    "Elu": 7,
    "HardSigmoid": 7,
    "Celu": 12,
    "HardSwish": 14,
    "Mish": 18,
    "Gelu": 20,
}
NORMS = {"LayerNormalization": 17, "GroupNormalization": 21, "RMSNormalization": 23}
OPERATORS = ACTIVATIONS | NORMS
WIDTH = 8


def pick(s: Scope, operators: dict[str, int]) -> str | None:
    known = [op for op, first in operators.items() if first <= s.opset]
    return s.rng.choice(known[-4:] if s.chance(0.7) else known) if known else None


def finish(s: Scope, y: Value) -> None:
    s.draft.has_fused_operator = True
    s.offer(y)


def activation(s: Scope) -> None:
    if op := pick(s, ACTIVATIONS):
        x = s.find(lambda v: v.dtype == F32) or s.input(F32, s.random_shape(s.rng.randint(1, 4)))
        approximate = s.rng.choice([None, "tanh"]) if op == "Gelu" else None
        finish(s, s.emit(op, x, rounds=True, approximate=approximate))


def norm(s: Scope) -> None:
    """It reads a new input, since a row of equal numbers would leave nothing but rounding errors."""
    if not (op := pick(s, NORMS)):
        return
    scale, bias = s.weight(F32, [WIDTH]), s.weight(F32, [WIDTH])
    if op == "GroupNormalization":
        x = s.input(F32, (*s.random_shape(1), WIDTH, 3, *s.random_shape(s.rng.randint(0, 1))))
        finish(s, s.emit(op, x, scale, bias, rounds=True, num_groups=s.rng.choice([1, 2])))
    else:
        x = s.input(F32, (*s.random_shape(s.rng.randint(1, 3)), WIDTH))
        finish(s, s.emit(op, x, scale, bias if op == "LayerNormalization" and s.chance(0.7) else None, rounds=True))


MOTIFS = [activation, activation, norm]
