"""Nodes with many inputs or outputs."""

from tests.fuzz import forms
from tests.fuzz.scope import F64, I64, Scope, Value, is_small, product, with_dim


def use_parts(s: Scope, parts: list[Value], axis: int) -> None:
    if s.chance(0.5):
        filled = [part for part in parts if 0 not in part.shape]
        s.offer(forms.concat(s, filled if s.chance(0.3) else s.rng.sample(filled, len(filled)), axis))
    else:
        s.offer(*s.rng.sample(parts, 2))


def uneven_split(s: Scope) -> None:
    sizes = [1, *s.rng.choices([0, 1, 1, 1, 2, 3], k=s.rng.randint(1, 13))]
    s.rng.shuffle(sizes)
    rank = s.rng.randint(1, 3)
    axis = s.rng.randrange(rank)
    x = s.input(s.draft.float_type, with_dim(s.random_shape(rank), axis, sum(sizes)))
    given = None
    if s.opset >= 13 and s.chance(0.2):
        given = s.emit("Abs", s.constant(sizes, I64))
    use_parts(s, forms.split(s, x, axis, sizes, given), axis)


def equal_split(s: Scope) -> None:
    x, count = s.floats(), s.rng.randint(2, 12)
    axis = s.rng.randrange(x.rank)
    shape = with_dim(x.shape, axis, product([x.shape[axis], count]))
    if is_small(shape):
        tiled = s.emit("Tile", x, s.constant(with_dim((1,) * x.rank, axis, count)), shape=shape)
        ramp = s.emit("Mul", tiled, s.weight(x.dtype, shape))
        use_parts(s, forms.split(s, ramp, axis, [x.shape[axis]] * count), axis)


def split_of_anything(s: Scope) -> None:
    x = s.find(lambda v: any(dim > 1 for _, dim in forms.static_axes(v)))
    if x:
        axis, length = s.rng.choice([(axis, dim) for axis, dim in forms.static_axes(x) if dim > 1])
        count = s.rng.randint(2, min(length, 9))
        sizes = [1] * (count - 1) + [length - count + 1]
        use_parts(s, forms.split(s, x, axis, sizes), axis)


def wide_concat(s: Scope) -> None:
    x = s.floats()
    parts = [
        s.like(x) if s.chance(0.6) else s.emit("Mul", x, s.weight(x.dtype, ())) for _ in range(s.rng.randint(2, 9))
    ]
    s.offer(forms.concat(s, parts, s.rng.randrange(x.rank)))


def wide_arithmetic(s: Scope) -> None:
    x = s.floats()
    op = s.rng.choice(["Sum"] if x.dtype == F64 else ["Sum", "Sum", "Max", "Min", "Mean"])
    terms = [x]
    for _ in range(s.rng.randint(0, 9)):
        broadcasts = s.opset >= 8 and s.chance(0.5)
        terms.append(s.weight(x.dtype, x.shape[s.rng.randint(0, x.rank) :]) if broadcasts else s.like(x))
    s.rng.shuffle(terms)
    s.offer(s.emit(op, *terms, shape=x.shape))


MOTIFS = [uneven_split, equal_split, split_of_anything, wide_concat, wide_arithmetic]
