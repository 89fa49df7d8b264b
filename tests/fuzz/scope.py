"""A graph under construction, which knows the type and shape of each value without running inference."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
# A text is a size of at least 1 that is known only at run time. Equal texts are equal sizes.
Dim = int | str
Shape = tuple[Dim, ...]
Type = np.dtype[Any]

F16, F32, F64, I32, I64, U64, BOOL = map(np.dtype, ["f2", "f4", "f8", "i4", "i8", "u8", "?"])
HALF_NOISE, FLOAT_NOISE = 2.0**-10, 2.0**-23
SYMBOLS = ("N", "H", "W")
MOST_ELEMENTS = 2000


@dataclass(frozen=True)
class Value:
    name: str
    dtype: Type
    shape: Shape
    # The precision of the coarsest arithmetic behind it that a rewrite may round differently, or 0.
    # Whatever jumps, such as a comparison or a QuantizeLinear, reads only values without noise.
    noise: float = 0

    @property
    def rank(self) -> int:
        return len(self.shape)

    def info(self) -> onnx.ValueInfoProto:
        dims = [dim if isinstance(dim, int) or dim in SYMBOLS else None for dim in self.shape]
        return helper.make_tensor_value_info(self.name, element_type(self.dtype), dims)


def element_type(dtype: Type) -> int:
    return int(helper.np_dtype_to_tensor_dtype(dtype))


def product(dims: Sequence[Dim]) -> Dim:
    number = math.prod(dim for dim in dims if isinstance(dim, int))
    factors = sorted(dim for dim in dims if isinstance(dim, str))
    return "*".join(factors + [str(number)] * (number != 1)) if factors else number


def total(dims: Sequence[Dim]) -> Dim:
    numbers = [dim for dim in dims if isinstance(dim, int)]
    return sum(numbers) if len(numbers) == len(dims) else f"({'+'.join(map(str, dims))})"


def with_dim(shape: Shape, axis: int, dim: Dim) -> Shape:
    return tuple(dim if index == axis % len(shape) else old for index, old in enumerate(shape))


def is_small(shape: Shape) -> bool:
    """The length of a dynamic size's text stands in for its value."""
    return math.prod(dim if isinstance(dim, int) else 2 * len(dim) for dim in shape) <= MOST_ELEMENTS


@dataclass
class Draft:
    """What all the scopes of one model share."""

    rng: random.Random
    numbers: np.random.Generator
    opset: int
    ir_version: int
    float_type: Type
    rounds: bool  # Whether a pass that is not exact will run.
    qdq_clip: str | None  # The mode of remove-qdq, if that will run.
    jitter: np.random.Generator | None  # If set, each noisy value is moved by its noise.
    inputs: list[Value] = field(default_factory=list)
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)
    spreads: dict[str, tuple[float, float]] = field(default_factory=dict)  # The mean and deviation of float inputs.
    defaults: dict[str, tuple[Value, Array]] = field(default_factory=dict)  # With what a caller may pass instead.
    functions: list[onnx.FunctionProto] = field(default_factory=list)
    read: set[str] = field(default_factory=set)
    idiom_depths: set[int] = field(default_factory=set)
    is_halved: bool = False  # Whether --float16 will run.
    has_guarded_branch: bool = False
    has_fused_operator: bool = False
    names: int = 0


class Scope:
    """The main graph, a subgraph or a function's body."""

    def __init__(self, draft: Draft, parent: "Scope | None" = None, is_function: bool = False) -> None:
        self.draft, self.opset = draft, draft.opset
        self.root: Scope = parent.root if parent else self
        self.depth: int = parent.depth + 1 if parent else 0
        self.function: Scope | None = self if is_function else parent.function if parent else None
        self.references: list[onnx.AttributeProto] = []  # Of a function: the attributes that its calls pass.
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self.made: list[Value] = []
        self.kept: list[Value] = []
        self.misstated: list[Value] = []
        self.offered: list[Value] = list(parent.offered) if parent else []
        self.weights: list[tuple[Value, Array]] = list(parent.weights) if parent else []

    @property
    def rng(self) -> random.Random:
        return self.draft.rng

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def value(self, dtype: Type, shape: Sequence[Dim], noise: float = 0) -> Value:
        self.draft.names += 1
        return Value(f"v{self.draft.names}", dtype, tuple(shape), noise)

    def add_node(self, op: str, inputs: Sequence[Value | None], outputs: Sequence[Value], **attributes: Any) -> None:
        """An attribute that is None is left out."""
        names = [value.name if value else "" for value in inputs]
        while names and not names[-1]:
            names.pop()
        self.draft.read.update(names)
        node = helper.make_node(op, names, [value.name for value in outputs], **attributes)
        if self.chance(0.3):
            node.name = f"{op}_{outputs[0].name}"
        self.append(node)

    def append(self, node: onnx.NodeProto) -> None:
        """In a function, some attributes become references to those of the call."""
        for attribute in node.attribute:
            if self.function and not attribute.HasField("g") and self.chance(0.15):
                passed = onnx.AttributeProto()
                passed.CopyFrom(attribute)
                passed.name = f"{attribute.name}_{len(self.function.references)}"
                self.function.references.append(passed)
                attribute.CopyFrom(
                    onnx.AttributeProto(name=attribute.name, type=attribute.type, ref_attr_name=passed.name)
                )
        self.nodes.append(node)

    def emit(
        self,
        op: str,
        *inputs: Value | None,
        shape: Sequence[Dim] | None = None,
        dtype: Type | None = None,
        rounds: bool = False,
        **attributes: Any,
    ) -> Value:
        """Adds a node with one output, which is like the first input unless `shape` or `dtype` is given."""
        given = [value for value in inputs if value]
        dtype = given[0].dtype if dtype is None else dtype
        noise = max(*(value.noise for value in given), FLOAT_NOISE if rounds and self.draft.rounds else 0)
        if dtype == F16 or self.draft.is_halved:
            noise = HALF_NOISE
        result = self.value(dtype, given[0].shape if shape is None else shape, noise if dtype.kind == "f" else 0)
        self.add_node(op, inputs, [result], **attributes)
        self.made.append(result)
        if self.draft.jitter and result.noise:
            self._jitter_last_node(result, 1 + result.noise * self.draft.jitter.choice([-1, 1]))
        return result

    def _jitter_last_node(self, result: Value, factor: float) -> None:
        exact, scale = f"{result.name}_exact", f"{result.name}_jitter"
        self.nodes[-1].output[0] = exact
        tensor = numpy_helper.from_array(np.array(factor, result.dtype))
        self.nodes.append(helper.make_node("Constant", [], [scale], value=tensor))
        self.nodes.append(helper.make_node("Mul", [exact, scale], [result.name]))

    def offer(self, *values: Value) -> None:
        """Lets later motifs build on the values."""
        self.offered += [value for value in values if 0 not in value.shape and value.rank < 6 and is_small(value.shape)]

    def keep(self, *values: Value) -> None:
        """In the main graph, makes them outputs."""
        self.kept += values

    def misstate(self, value: Value, shape: Shape) -> None:
        """Gives it a value_info that does not hold."""
        self.made.remove(value)
        self.misstated.append(replace(value, shape=shape))

    def find(self, fits: Callable[[Value], bool]) -> Value | None:
        """An offered value that fits, most often the latest."""
        found = [value for value in self.offered if fits(value)]
        if not found:
            return None
        return found[-1] if self.chance(0.6) else self.rng.choice(found)

    def random_shape(self, rank: int) -> Shape:
        rng = self.rng
        return tuple(rng.choice(SYMBOLS) if self.chance(0.25) else rng.choice([1, 2, 2, 3, 4, 6]) for _ in range(rank))

    def input(self, dtype: Type, shape: Sequence[Dim], within: tuple[int, int] = (-9, 9)) -> Value:
        """A new input of the model. `within` is the range of an integer one."""
        value = Value(f"x{len(self.draft.inputs)}", dtype, tuple(shape))
        self.draft.inputs.append(value)
        if dtype.kind in "iu":
            self.draft.ranges[value.name] = within
        self.offer(value)
        return value

    def input_near(self, dtype: Type, shape: Sequence[Dim], mean: float, deviation: float) -> Value:
        """It is not offered, since other motifs expect numbers near 1."""
        value = Value(f"x{len(self.draft.inputs)}", dtype, tuple(shape))
        self.draft.inputs.append(value)
        self.draft.spreads[value.name] = mean, deviation
        return value

    def floats(self, ranks: Sequence[int] = (1, 2, 3, 4), steady: bool = False) -> Value:
        """A floating-point value to build on. A steady one has no noise."""
        found = self.find(lambda v: v.dtype.kind == "f" and v.rank in ranks and not (steady and v.noise))
        return found or self.input(self.draft.float_type, self.random_shape(self.rng.choice(ranks)))

    def like(self, model: Value) -> Value:
        """A value of the same type and shape, which may be the same one."""
        found = [value for value in self.offered if (value.dtype, value.shape) == (model.dtype, model.shape)]
        return self.rng.choice([*found, model])

    def constant(self, data: Any, dtype: Type = I64, override: Array | None = None) -> Value:
        """An initializer, a default or a Constant node. `override` is another value that keeps the model valid."""
        array = np.asarray(data, dtype)
        holder = self.root if self.chance(0.3) else self
        needs_node = holder.function or (holder.depth and self.draft.ir_version < 4)
        if (self.opset >= 9 or dtype.kind == "f") and (needs_node or self.chance(0.3)):
            return self._constant_node(array)
        holder = self.root if needs_node else holder
        value = Value(f"k{len(self.root.initializers)}", dtype, array.shape)
        if holder is not self.root:
            value = self.value(dtype, array.shape)
        # A float16 default crashes ONNX Runtime's optimizer.
        elif self.draft.ir_version < 4 or (dtype != F16 and self.chance(0.02 if override is None else 0.08)):
            self.draft.defaults[value.name] = value, array if override is None else np.asarray(override, dtype)
        holder.initializers.append(numpy_helper.from_array(array, value.name))
        return value

    def _constant_node(self, array: Array) -> Value:
        value = self.value(array.dtype, array.shape)
        if self.opset >= 12 and array.dtype in (I64, F32) and array.ndim < 2 and array.size and self.chance(0.3):
            name = f"value_{'int' if array.dtype == I64 else 'float'}{'s' * array.ndim}"
            self.add_node("Constant", [], [value], **{name: array.tolist()})
        else:
            self.add_node("Constant", [], [value], value=numpy_helper.from_array(array))
        return value

    def weight(self, dtype: Type, shape: Sequence[Dim], size: float = 1, positive: bool = False) -> Value:
        """Random numbers near ±`size`, 1 along dynamic axes. Some are shared with, or equal to, an earlier weight."""
        dims = tuple(dim if isinstance(dim, int) else 1 for dim in shape)
        twins = [(v, data) for v, data in self.weights if (v.dtype, v.shape) == (dtype, dims) and not positive]
        if twins and self.chance(0.3):
            twin, data = self.rng.choice(twins)
            return twin if self.chance(0.7) else self.constant(data, dtype)
        data = self.draft.numbers.uniform(0.5 * size, 1.5 * size, dims)
        if not positive:
            data = np.where(self.draft.numbers.random(dims) < 0.5, data, -data)
        if self.draft.jitter and (dtype == F16 or self.draft.rounds):
            data = data * (1 + (HALF_NOISE if dtype == F16 else FLOAT_NOISE) * self.draft.jitter.uniform(-1, 1, dims))
        value = self.constant(data, dtype, override=data * 0.5)
        self.weights.append((value, data))
        return value

    def graph(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> onnx.GraphProto:
        self.draft.read.update(value.name for value in outputs)
        stated = [value.info() for value in self.made if value not in outputs] if self.chance(0.2) else []
        stated += [value.info() for value in self.misstated]
        infos = [[value.info() for value in values] for values in (inputs, outputs)]
        return helper.make_graph(self.nodes, "graph", infos[0], infos[1], self.initializers, value_info=stated)
