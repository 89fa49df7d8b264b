"""Conv, Gemm and MatMul, with normalizations and per-channel arithmetic around them."""

from tests.fuzz import forms
from tests.fuzz.motifs.quantized import quantized_weight
from tests.fuzz.scope import F32, F64, Dim, Scope, Value, product, total, with_dim


def layer_input(s: Scope, ranks: list[int], axis: int, doubles: bool) -> tuple[Value, int]:
    """A value with a static number of channels, and that number."""
    x = s.floats(ranks)
    channels = x.shape[axis]
    if isinstance(channels, str) or channels > 16:
        channels = s.rng.choice([1, 2, 3, 4, 8])
        x = s.input(x.dtype, with_dim(s.random_shape(x.rank), axis, channels))
    if x.dtype == F64 and not doubles:
        x = forms.cast(s, x, F32)
    for _ in range(s.rng.choice([0, 0, 0, 1, 2])):
        x = affine_step(s, x, axis % x.rank)
    return x, channels


def layer_weight(s: Scope, x: Value, shape: list[int], terms: int) -> Value:
    if s.opset >= 10 and x.dtype == F32 and s.chance(0.15):
        return quantized_weight(s, shape)
    weight = s.weight(x.dtype, shape, terms**-0.5)
    return s.emit("Identity", weight) if s.chance(0.1) else weight


def affine_step(s: Scope, x: Value, axis: int) -> Value:
    """Most constants are scalar or per channel. The others must not fold."""
    along = axis if s.chance(0.85) else s.rng.randrange(x.rank)
    per_channel = with_dim((1,) * x.rank, along, x.shape[along])
    shape = s.rng.choice([(), (1,), per_channel, per_channel[along:], per_channel[along:], x.shape[1:]])
    op, constant = s.rng.choice(["Mul", "Add", "Sub", "Div"]), s.weight(x.dtype, shape)
    operands = (constant, x) if op != "Div" and s.chance(0.3) else (x, constant)
    return s.emit(op, *operands, shape=x.shape, rounds=True)


def batchnorm(s: Scope, x: Value) -> Value:
    if x.rank < 2 or isinstance(x.shape[1], str):
        return x
    parameters = [s.weight(x.dtype, [x.shape[1]], positive=index == 3) for index in range(4)]
    return s.emit("BatchNormalization", x, *parameters, rounds=True, epsilon=s.rng.choice([None, 1e-3, 0.25]))


def route(s: Scope, x: Value, axis: int) -> list[Value]:
    """Something between a layer and what may fold into it."""
    channels, kind = x.shape[axis], s.rng.randrange(4)
    if kind < 2 and isinstance(channels, int) and channels > 1:
        cut = s.rng.randrange(1, channels)
        if kind == 0:
            return forms.split(s, x, axis, [cut, channels - cut])
        return [forms.sliced(s, x, axis, 0, cut), forms.sliced(s, x, axis, cut - s.chance(0.2), forms.INT64_MAX)]
    if kind == 2 and x.rank > 2:
        return [forms.reshape(s, x, [0, 0, -1], [*x.shape[:2], product(x.shape[2:])])]
    return [forms.unsqueeze(s, x, s.rng.randint(0, x.rank)) if s.chance(0.5) else s.emit("Identity", x)]


def finish_layer(s: Scope, y: Value, axis: int) -> None:
    for branch in route(s, y, axis) if s.chance(0.3) else [y]:
        for _ in range(s.rng.randint(0, 3)):
            if s.chance(0.1):
                s.offer(branch)
            branch = batchnorm(s, branch) if s.chance(0.4) else affine_step(s, branch, min(axis, branch.rank - 1))
        s.offer(branch)


def conv(s: Scope) -> None:
    x, channels = layer_input(s, [3, 4], 1, doubles=False)
    if s.chance(0.25):
        x = forms.pad(s, x, [0, 0, *s.rng.choices([0, 1], k=x.rank - 2)] * 2, s.rng.choice([0, 0, 0, 1]))
    group = s.rng.choice([1, 1, channels, 2 - channels % 2])
    features, spatial = group * s.rng.randint(1, 3), x.shape[2:]
    padding = s.rng.choice(["none", "explicit", "SAME_UPPER"])
    fits = [padding != "none" or (isinstance(dim, int) and dim >= 3) for dim in spatial]
    kernel = [s.rng.choice([1, 3]) if fit else 1 for fit in fits]
    shrunk = [dim - k + 1 if isinstance(dim, int) else dim for dim, k in zip(spatial, kernel, strict=True)]
    y = s.emit(
        "Conv",
        x,
        layer_weight(s, x, [features, channels // group, *kernel], channels // group * max(kernel)),
        s.weight(x.dtype, [features]) if s.chance(0.6) else None,
        shape=[x.shape[0], features, *(shrunk if padding == "none" else spatial)],
        rounds=True,
        group=group,
        pads=[k // 2 for k in kernel] * 2 if padding == "explicit" else None,
        auto_pad=padding if padding == "SAME_UPPER" else None,
    )
    finish_layer(s, y, 1)


def conv_transpose(s: Scope) -> None:
    x, channels = layer_input(s, [3, 4], 1, doubles=False)
    group, each = s.rng.choice([1, channels, 2 - channels % 2]), s.rng.randint(1, 2)
    weight = layer_weight(s, x, [channels, each, *[2] * (x.rank - 2)], 2 * channels // group)
    bias = s.weight(x.dtype, [each * group]) if s.chance(0.5) else None
    shape: list[Dim] = [x.shape[0], each * group, *(total([dim, 1]) for dim in x.shape[2:])]
    finish_layer(s, s.emit("ConvTranspose", x, weight, bias, shape=shape, rounds=True, group=group), 1)


def gemm(s: Scope) -> None:
    weight_first, flip_x, flip_weight = s.chance(0.25), s.chance(0.25), s.chance(0.5)
    axis = int(weight_first == flip_x)
    x, channels = layer_input(s, [2], axis, doubles=True)
    features = s.rng.randint(1, 6)
    weight = layer_weight(s, x, [features, channels][:: 1 if weight_first != flip_weight else -1], channels)
    order = -1 if weight_first else 1
    shape = (x.shape[1 - axis], features)[::order]
    bias = s.weight(x.dtype, s.rng.choice([(), shape[1:], shape])) if s.opset < 11 or s.chance(0.7) else None
    (a, flip_a), (b, flip_b) = [(x, int(flip_x)), (weight, int(flip_weight))][::order]
    alpha, beta = s.rng.choice([None, None, 0.5]), s.rng.choice([None, None, 2.0, 0.0])
    y = s.emit("Gemm", a, b, bias, shape=shape, rounds=True, transA=flip_a, transB=flip_b, alpha=alpha, beta=beta)
    finish_layer(s, y, 0 if weight_first else 1)


def matmul(s: Scope) -> None:
    axis = -2 if s.chance(0.25) else -1
    x, channels = layer_input(s, [2, 2, 3, 4], axis, doubles=True)
    features = s.rng.randint(1, 6)
    weight = layer_weight(s, x, [channels, features] if axis == -1 else [features, channels], channels)
    operands = (x, weight) if axis == -1 else (weight, x)
    y = s.emit("MatMul", *operands, shape=with_dim(x.shape, axis, features), rounds=True)
    if s.chance(0.5):
        y = s.emit("Add", y, s.weight(y.dtype, y.shape[-1:]))
    finish_layer(s, y, y.rank + axis)


MOTIFS = [conv, conv, conv_transpose, gemm, matmul]
