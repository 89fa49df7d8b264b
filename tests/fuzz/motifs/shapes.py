"""The arithmetic on shapes that exporters write."""

from onnx import numpy_helper

from tests.fuzz import forms
from tests.fuzz.scope import BOOL, F32, I32, I64, Scope, Value, product, with_dim


def size_list(s: Scope, x: Value, axis: int) -> Value:
    """One size of `x`, as a list of one element."""
    kind = s.rng.randrange(5)
    if kind == 0 and s.opset >= 15:
        return s.emit("Shape", x, dtype=I64, shape=[1], start=forms.spelled(s, axis, x.rank), end=axis + 1)
    if kind == 1:
        return forms.sliced(s, forms.shape_of(s, x), 0, axis, axis + 1)
    if kind == 2 and isinstance(x.shape[axis], int):
        return s.constant([x.shape[axis]])
    size = forms.dimension(s, x, axis)
    return forms.unsqueeze(s, forms.cast(s, forms.cast(s, size, I32), I64) if s.chance(0.2) else size, 0)


def computed_reshape(s: Scope) -> None:
    x = s.floats([2, 3, 4])
    order = s.rng.sample(range(x.rank), x.rank) if s.chance(0.4) else range(x.rank)
    dims, sizes = [x.shape[axis] for axis in order], [size_list(s, s.like(x), axis) for axis in order]
    if s.chance(0.6):
        at = s.rng.randrange(x.rank - 1)
        dims[at : at + 2] = [product(dims[at : at + 2])]
        sizes[at : at + 2] = [s.emit("Mul", *sizes[at : at + 2])]
    if s.chance(0.3):
        sizes[s.rng.randrange(len(sizes))] = s.constant([-1])
    if s.chance(0.3):
        at = s.rng.randint(0, len(dims))
        dims.insert(at, 1)
        sizes.insert(at, s.constant([1]))
    allowzero = 1 if s.opset >= 14 and s.chance(0.2) else None
    y = s.emit("Reshape", x, forms.concat(s, sizes, 0), shape=dims, allowzero=allowzero)
    s.offer(s.emit("Reshape", y, forms.shape_of(s, x), shape=x.shape) if s.chance(0.3) else y)


def filled_like(s: Scope) -> None:
    if s.opset >= 9:
        x = s.floats()
        fill = numpy_helper.from_array(s.draft.numbers.choice([0, 1, 2.5], 1).astype(x.dtype))
        filled = s.emit("ConstantOfShape", forms.shape_of(s, x), dtype=x.dtype, shape=x.shape, value=fill)
        s.offer(s.emit(s.rng.choice(["Add", "Mul"]), filled, s.weight(x.dtype, ()) if s.chance(0.4) else x))


def expanded_like(s: Scope) -> None:
    if s.opset >= 9:
        x = s.floats()
        target = forms.shape_of(s, x)
        if s.chance(0.5):
            is_kept = s.emit("Equal", target, s.constant(-1), dtype=BOOL)
            target = s.emit("Where", is_kept, s.constant([1] * x.rank), target, dtype=I64)
        s.offer(s.emit("Expand", s.weight(x.dtype, x.shape[-1:]) if s.chance(0.6) else x, target, shape=x.shape))


def positions(s: Scope) -> None:
    if s.opset >= 11:
        x = s.floats()
        axis = s.rng.randrange(x.rank)
        steps = s.emit("Range", s.constant(0), forms.dimension(s, x, axis), s.constant(1), shape=[x.shape[axis]])
        s.offer(steps, s.emit("Gather", x, steps, axis=axis))


def first_half(s: Scope) -> None:
    if s.opset >= 10:
        x = s.floats()
        axis = s.rng.randrange(x.rank)
        end = s.emit("Div", s.emit("Add", size_list(s, x, axis), s.constant(1)), s.constant(2))
        dim = x.shape[axis]
        shape = with_dim(x.shape, axis, (dim + 1) // 2 if isinstance(dim, int) else f"half({dim})")
        s.offer(s.emit("Slice", x, s.constant([0]), end, s.constant([axis]), shape=shape))


def scaled_by_size(s: Scope) -> None:
    x = forms.as_float32(s, s.floats())
    size = s.emit("Size", x, dtype=I64, shape=()) if s.chance(0.5) else forms.dimension(s, x, x.rank - 1)
    s.offer(size, s.emit("Div", x, s.emit("Sqrt", forms.cast(s, size, F32), rounds=True)))


MOTIFS = [computed_reshape, computed_reshape, filled_like, expanded_like, positions, first_half, scaled_by_size]
