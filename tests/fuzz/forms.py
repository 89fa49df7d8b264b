"""Operators in the form that the model's opset has for them, with the shapes of their results."""

from collections.abc import Sequence
from typing import Any

from tests.fuzz.scope import F32, I64, Dim, Scope, Type, Value, element_type, total, with_dim

INT64_MAX, INT64_MIN = 2**63 - 1, -(2**63)


def spelled(s: Scope, axis: int, rank: int) -> int:
    """The axis, counted from either end."""
    return axis - rank if s.opset >= 11 and s.chance(0.3) else axis


def static_axes(x: Value) -> list[tuple[int, int]]:
    return [(axis, dim) for axis, dim in enumerate(x.shape) if isinstance(dim, int)]


def with_axes(s: Scope, op: str, x: Value, axes: list[int], shape: Sequence[Dim], since: int, **more: Any) -> Value:
    if s.opset >= since:
        return s.emit(op, x, s.constant(axes), shape=shape, **more)
    return s.emit(op, x, shape=shape, axes=axes, **more)


def unsqueeze(s: Scope, x: Value, axis: int) -> Value:
    return with_axes(s, "Unsqueeze", x, [spelled(s, axis, x.rank + 1)], (*x.shape[:axis], 1, *x.shape[axis:]), 13)


def squeeze(s: Scope, x: Value, axis: int) -> Value:
    return with_axes(s, "Squeeze", x, [spelled(s, axis, x.rank)], x.shape[:axis] + x.shape[axis + 1 :], 13)


def reduce(s: Scope, op: str, x: Value, axes: Sequence[int], keep: bool) -> Value:
    shape = [1 if axis in axes else dim for axis, dim in enumerate(x.shape) if keep or axis not in axes]
    return with_axes(s, op, x, list(axes), shape, 13 if op == "ReduceSum" else 18, keepdims=int(keep))


def reshape(s: Scope, x: Value, target: Sequence[int], shape: Sequence[Dim]) -> Value:
    return s.emit("Reshape", x, s.constant(target), shape=shape)


def cast(s: Scope, x: Value, dtype: Type) -> Value:
    return s.emit("Cast", x, dtype=dtype, to=element_type(dtype))


def shape_of(s: Scope, x: Value) -> Value:
    return s.emit("Shape", x, dtype=I64, shape=[x.rank])


def dimension(s: Scope, x: Value, axis: int) -> Value:
    """As a scalar."""
    return s.emit("Gather", shape_of(s, x), s.constant(spelled(s, axis, x.rank)), shape=())


def concat(s: Scope, parts: Sequence[Value], axis: int) -> Value:
    shape = with_dim(parts[0].shape, axis, total([part.shape[axis] for part in parts]))
    return s.emit("Concat", *parts, shape=shape, axis=spelled(s, axis, len(shape)))


def sliced(s: Scope, x: Value, axis: int, start: int, end: int, step: int = 1) -> Value:
    """On a dynamic axis, the bounds have to leave an element."""
    dim = x.shape[axis]
    length = len(range(dim)[start:end:step]) if isinstance(dim, int) else f"{dim}[{start % 97}:{end % 97}:{step}]"
    shape = with_dim(x.shape, axis, length)
    if s.opset < 10:
        return s.emit("Slice", x, shape=shape, starts=[start], ends=[end], axes=[axis])
    bounds = [start, end, spelled(s, axis, x.rank), *([step] if step != 1 or s.chance(0.5) else [])]
    return s.emit("Slice", x, *(s.constant([bound]) for bound in bounds), shape=shape)


def split(s: Scope, x: Value, axis: int, sizes: Sequence[Dim], given: Value | None = None) -> list[Value]:
    """Dynamic `sizes` have to be equal, unless they are `given` as a value."""
    parts = [s.value(x.dtype, with_dim(x.shape, axis, size), x.noise) for size in sizes]
    attributes: dict[str, Any] = {"axis": spelled(s, axis, x.rank)}
    if not given:
        if len(set(sizes)) == 1 and (isinstance(sizes[0], str) or s.chance(0.6)):
            attributes["num_outputs"] = len(sizes) if s.opset >= 18 else None
        elif s.opset >= 13:
            given = s.constant(sizes)
        else:
            attributes["split"] = list(sizes)
    s.add_node("Split", [x, given], parts, **attributes)
    s.made += parts
    return parts


def pad(s: Scope, x: Value, pads: Sequence[int], fill: float = 0, mode: str | None = None) -> Value:
    grown = zip(x.shape, pads, pads[x.rank :], strict=False)
    shape = [total([dim, before + after]) if before + after else dim for dim, before, after in grown]
    if s.opset < 11:
        return s.emit("Pad", x, shape=shape, pads=list(pads), value=float(fill), mode=mode)
    value = s.constant(fill, x.dtype) if fill or s.chance(0.5) else None
    return s.emit("Pad", x, s.constant(pads), value, shape=shape, mode=mode)


def clip(s: Scope, x: Value, low: float, high: float) -> Value:
    if s.opset < 11:
        return s.emit("Clip", x, min=float(low), max=float(high))
    return s.emit("Clip", x, s.constant(low, x.dtype), s.constant(high, x.dtype))


def as_float32(s: Scope, x: Value) -> Value:
    return x if x.dtype == F32 else cast(s, x, F32)
