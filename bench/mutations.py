"""Corrupt one node of a rewritten model, as a wrong rule would."""

import random
from collections.abc import Callable, Iterator
from typing import Any

import onnx
from onnx import numpy_helper

LOOKALIKES = [
    {"Add", "Sub"},
    {"Mul", "Div"},
    {"Max", "Min"},
    {"Sin", "Cos"},
    {"Relu", "LeakyRelu", "HardSwish"},
    {"Sigmoid", "Tanh", "Erf"},
    {"Floor", "Ceil"},
    {"Less", "Greater"},
    {"And", "Or"},
    {"GlobalAveragePool", "GlobalMaxPool"},
    {"ReduceMean", "ReduceMax"},
    {"Softmax", "LogSoftmax"},
]


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs_in(attribute.g)


def nodes_of(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    return [node for graph in graphs_in(model.graph) for node in graph.node if node.op_type != "Constant"]


def rewritten_nodes(original: onnx.ModelProto, result: onnx.ModelProto) -> list[int]:
    """Their places among `nodes_of(result)`."""
    before = {(node.op_type, *node.input, *node.output) for node in nodes_of(original)}
    return [i for i, node in enumerate(nodes_of(result)) if (node.op_type, *node.input, *node.output) not in before]


class Site:
    """A node to corrupt. Each way to do so returns whether the node has what it takes."""

    def __init__(self, model: onnx.ModelProto, place: int, rng: random.Random) -> None:
        self.graph, self.node, self.rng = model.graph, nodes_of(model)[place], rng
        self.stored = {tensor.name: tensor for graph in graphs_in(model.graph) for tensor in graph.initializer}

    def edit_constant(self, fits: Callable[[Any], bool], edit: Callable[[Any], None]) -> bool:
        """Other readers keep the old one."""
        arrays = {i: numpy_helper.to_array(self.stored[n]) for i, n in enumerate(self.node.input) if n in self.stored}
        if not (places := [i for i, array in arrays.items() if array.size and fits(array)]):
            return False
        place = self.rng.choice(places)
        array = arrays[place].copy()
        edit(array)
        self.node.input[place] = "mutated constant"
        self.graph.initializer.append(numpy_helper.from_array(array, self.node.input[place]))
        return True

    def scale_channel(self) -> bool:
        def scale(array: Any) -> None:
            array = array.squeeze()
            array[self.rng.randrange(len(array))] *= self.rng.choice([0, -1, 1.1])

        return self.edit_constant(lambda array: array.dtype.kind == "f" and array.size > 1, scale)

    def move_bound(self) -> bool:
        """Or any other single number, such as a factor or a slope."""
        if numbers := [each for each in self.node.attribute if each.type == each.FLOAT and each.name != "epsilon"]:
            self.rng.choice(numbers).f *= 0.9
            return True
        return self.edit_constant(
            lambda a: a.dtype.kind == "f" and a.size == 1, lambda a: a.fill(0.9 * a.item() or 0.1)
        )

    def change_axis(self) -> bool:
        """Or an index, or a size."""
        for attribute in self.node.attribute:
            if attribute.name == "axis":
                attribute.i += -1 if attribute.i else 1
                return True
            if attribute.name in ("perm", "pads", "axes") and len(set(attribute.ints)) > 1:
                attribute.ints[:] = self.rng.sample(list(attribute.ints), len(attribute.ints))
                return True

        def shift(array: Any) -> None:
            array.flat[self.rng.randrange(array.size)] -= 1

        return self.edit_constant(lambda array: array.dtype.kind == "i", shift)

    def drop_node(self) -> bool:
        if not (data := [name for name in self.node.input if name and name not in self.stored]):
            return False
        self.node.CopyFrom(onnx.helper.make_node("Identity", data[:1], self.node.output))
        return True

    def swap_node(self) -> bool:
        """For a similar operator, or else its operands."""
        if family := next((each for each in LOOKALIKES if self.node.op_type in each), None):
            self.node.op_type = self.rng.choice(sorted(family - {self.node.op_type}))
        elif len(self.node.input) > 1:
            self.node.input[-2:] = self.node.input[-2:][::-1]
        return bool(family) or len(self.node.input) > 1


MUTATIONS = [Site.scale_channel, Site.move_bound, Site.change_axis, Site.drop_node, Site.swap_node]
