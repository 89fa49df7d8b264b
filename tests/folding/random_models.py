"""A seeded generator of linear layers with affine runs before them, and routes and runs behind them."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from onnx import TensorProto, helper, numpy_helper

BATCH = -1  # stands for the dynamic batch size in a shape
FOLDED = ("Mul", "Add", "Sub", "Div", "BatchNormalization")


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple[int, ...]
    axis: int  # of the channels

    @property
    def channels(self):
        return self.shape[self.axis]

    def with_channels(self, name, count):
        return replace(self, name=name, shape=(*self.shape[: self.axis], count, *self.shape[self.axis + 1 :]))


@dataclass(frozen=True)
class Layer:
    op: str
    input: Value
    output: Value
    weight_shape: tuple[int, ...]
    attributes: dict
    bias_shape: tuple[int, ...] | None = None
    weight_first: bool = False
    keeps_input_shift: bool = False
    keeps_output_shift: bool = False


class RandomModel:
    """`model` is the result. At most `adds_that_stay` of its nodes in FOLDED may be left after both passes."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.opset = self.pick(11, 13, 18)
        self.nodes, self.weights, self.outputs = [], [], []
        self.names = (f"v{index}" for index in itertools.count())
        self.adds_that_stay = 0
        self.layer = self.pick(self.convolution, self.convolution, self.gemm, self.matmul)()
        self.add_branch(self.add_layer(), depth=0)
        self.model = self.finish()

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def size(self, low=1, high=3):
        return int(self.rng.integers(low, high + 1))

    def constant(self, array):
        name = next(self.names)
        tensor = numpy_helper.from_array(np.asarray(array), name)
        if self.rng.random() < 0.2:
            self.nodes.append(helper.make_node("Constant", [], [name], value=tensor))
        else:
            self.weights.append(tensor)
        return name

    def numbers(self, shape, signs=(-1, 1)):
        """Away from zero, so that they can divide."""
        return self.constant(np.float32(self.rng.uniform(0.5, 2, shape) * self.rng.choice(signs, shape)))

    def call(self, op, *inputs, **attributes):
        output = next(self.names)
        self.nodes.append(helper.make_node(op, inputs, [output], **attributes))
        return output

    def with_list(self, name, values):
        """The inputs and attributes that give a list, which became an input at opset 13."""
        return ([self.constant(np.int64(values))], {}) if self.opset >= 13 else ([], {name: values})

    def convolution(self):
        op, groups = self.pick("Conv", "Conv", "ConvTranspose"), self.size()
        inputs, outputs = self.size(), self.size(1, 4)
        kernel = [self.size() for _ in range(self.size())]
        sizes = [self.size(3, 4) for _ in kernel]
        padding = self.pick("none", "explicit", "same") if op == "Conv" else "none"
        attributes = {"none": {}, "explicit": {"pads": [1] * 2 * len(kernel)}, "same": {"auto_pad": "SAME_UPPER"}}
        growth = [{"none": 1 - k, "explicit": 3 - k, "same": 0}[padding] if op == "Conv" else k - 1 for k in kernel]
        rows, columns = (outputs, inputs) if op == "Conv" else (inputs, outputs)
        return Layer(
            op,
            Value("x", (BATCH, inputs * groups, *sizes), 1),
            Value("", (BATCH, outputs * groups, *map(sum, zip(sizes, growth, strict=True))), 1),
            (rows * groups, columns, *kernel),
            {"group": groups, **attributes[padding]},
            bias_shape=self.pick(None, (outputs * groups,)),
            keeps_input_shift=op != "Conv" or padding == "explicit" or (padding == "same" and max(kernel) > 1),
        )

    def gemm(self):
        inputs, outputs, weight_first = self.size(1, 4), self.size(1, 6), self.pick(False, False, True)
        turns_input, turns_weight = self.pick(0, 1), self.pick(0, 1)
        trans_a, trans_b = (turns_weight, turns_input) if weight_first else (turns_input, turns_weight)
        by_channel = (outputs, 1) if weight_first else (outputs,)
        return Layer(
            "Gemm",
            Value("x", (inputs, BATCH), 0) if weight_first != turns_input else Value("x", (BATCH, inputs), 1),
            Value("", (outputs, BATCH), 0) if weight_first else Value("", (BATCH, outputs), 1),
            (outputs, inputs) if weight_first != turns_weight else (inputs, outputs),
            {"alpha": self.pick(1.0, -0.5), "beta": self.pick(1.0, 0.0, 2.0), "transA": trans_a, "transB": trans_b},
            bias_shape=self.pick(None, (), (1, 1), by_channel),
            weight_first=weight_first,
        )

    def matmul(self):
        inputs, outputs, weight_first = self.size(1, 4), self.size(1, 6), self.pick(False, False, True)
        lead = (BATCH, *(self.size() for _ in range(self.size(0, 2))))
        tail = (self.size(),) if weight_first else ()
        has_no_bias = len(lead + tail) > 1
        return Layer(
            "MatMul",
            Value("x", (*lead, inputs, *tail), len(lead)),
            Value("", (*lead, outputs, *tail), len(lead)),
            (outputs, inputs) if weight_first else (inputs, outputs),
            {},
            weight_first=weight_first,
            keeps_input_shift=has_no_bias,
            keeps_output_shift=has_no_bias,
        )

    def add_layer(self):
        layer = self.layer
        operands = [self.add_run(layer.input, layer.keeps_input_shift).name, self.numbers(layer.weight_shape)]
        if layer.weight_first:
            operands.reverse()
        if layer.bias_shape is not None:
            operands.append(self.numbers(layer.bias_shape))
        return replace(layer.output, name=self.call(layer.op, *operands, **layer.attributes))

    def add_step(self, value):
        op, rank = self.pick("Mul", "Add", "Sub", "Div"), len(value.shape)
        per_channel = (value.channels, *[1] * (rank - 1 - value.axis))
        shape = self.pick((), (1,) * self.size(1, rank), per_channel, (1,) * value.axis + per_channel)
        operands = [value.name, self.numbers(shape)]
        if op != "Div" and self.pick(False, True):
            operands.reverse()
        return replace(value, name=self.call(op, *operands))

    def add_batchnorm(self, value):
        parameters = [self.numbers(value.channels, signs) for signs in ((-1, 1), (-1, 1), (-1, 1), (1,))]
        return replace(value, name=self.call("BatchNormalization", value.name, *parameters, epsilon=0.01))

    def add_run(self, value, keeps_shift, may_normalize=False):
        length = self.size(0, 4)
        self.adds_that_stay += keeps_shift and length > 0
        for _ in range(length):
            normalizes = may_normalize and value.axis == 1 and self.rng.random() < 0.25
            value = self.add_batchnorm(value) if normalizes else self.add_step(value)
        return value

    def unsqueeze(self, value):
        axis = self.size(1, len(value.shape))
        inputs, attributes = self.with_list("axes", [self.pick(axis, axis - len(value.shape) - 1)])
        name = self.call("Unsqueeze", value.name, *inputs, **attributes)
        return [Value(name, (*value.shape[:axis], 1, *value.shape[axis:]), value.axis + (axis <= value.axis))]

    def squeeze(self, value):
        units = [axis for axis, size in enumerate(value.shape) if size == 1 and axis != value.axis]
        if not units:
            return [value]
        axis = self.pick(*units)
        inputs, attributes = self.with_list("axes", [self.pick(axis, axis - len(value.shape))])
        name = self.call("Squeeze", value.name, *inputs, **attributes)
        return [Value(name, value.shape[:axis] + value.shape[axis + 1 :], value.axis - (axis < value.axis))]

    def reshape(self, value):
        if value.axis != 1:
            return [value]
        rest, channels = int(np.prod(value.shape[2:])), value.channels
        target = self.pick([0, 0, -1], [0, channels, -1], [-1, channels, rest], [0, channels, rest])
        return [Value(self.call("Reshape", value.name, self.constant(np.int64(target))), (BATCH, channels, rest), 1)]

    def cuts(self, value):
        inner = self.rng.permutation(range(1, value.channels))[: self.size(1, 2)]
        return list(itertools.pairwise([0, *sorted(map(int, inner)), value.channels]))

    def split(self, value):
        sizes = [end - start for start, end in self.cuts(value)]
        inputs, attributes = self.with_list("split", sizes)
        if len(set(sizes)) == 1 and self.pick(False, True):
            inputs, attributes = [], {"num_outputs": len(sizes)} if self.opset >= 18 else {}
        parts = [value.with_channels(next(self.names), size) for size in sizes]
        axis = self.pick(value.axis, value.axis - len(value.shape))
        names = [part.name for part in parts]
        self.nodes.append(helper.make_node("Split", [value.name, *inputs], names, axis=axis, **attributes))
        return parts

    def slices(self, value):
        parts = []
        for start, end in self.cuts(value):
            stated_end = self.pick(end, end - value.channels or np.iinfo(np.int64).max)
            bounds = (self.pick(start, start - value.channels), stated_end, value.axis)
            name = self.call("Slice", value.name, *(self.constant(np.int64([bound])) for bound in bounds))
            parts.append(value.with_channels(name, end - start))
        return parts

    def add_branch(self, value, depth):
        has_bias = not self.layer.keeps_output_shift
        if has_bias and self.pick(False, True):  # an Add that stays would end the route
            value = self.add_run(value, keeps_shift=False, may_normalize=True)
        if depth < 3 and self.rng.random() < 0.6:
            for part in self.pick(self.unsqueeze, self.squeeze, self.reshape, self.split, self.slices)(value):
                self.add_branch(part, depth + 1)
        else:
            self.outputs.append(self.add_run(value, not has_bias, may_normalize=True))

    def finish(self):
        def declare(value):
            shape = ["N" if size == BATCH else size for size in value.shape]
            return helper.make_tensor_value_info(value.name, TensorProto.FLOAT, shape)

        outputs = [declare(value) for value in self.outputs]
        graph = helper.make_graph(self.nodes, "random", [declare(self.layer.input)], outputs, self.weights)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", self.opset)])

    def feeds(self, batch):
        shape = [batch if size == BATCH else size for size in self.layer.input.shape]
        return {"x": self.rng.standard_normal(shape, np.float32)}
