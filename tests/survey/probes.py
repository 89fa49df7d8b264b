"""The small models of probes.txt, with which a back end is surveyed. That file explains its format."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tests.support.runtime import load_session
from tests.survey.units import quantize_unit

CHOICE = re.compile(r"@\(([^()]*)\)")
TENSOR = re.compile(r"\b([a-z]+)(\d*)\[([\d,?]*)\]")
LITERAL = re.compile(r"\{[^{}]*\}i?|(?<=[( ])-?\d[\d.e]*i?(?=[,)])(?![^<]*>)")


def draw(kind, bound, shape, rng):
    """The numbers of an operand such as `k5[2,3]`."""
    draws = {
        "f": lambda: rng.normal(size=shape).astype(np.float32) * np.float32(bound or 1),
        "p": lambda: rng.uniform(0.2, 0.9, shape).astype(np.float32) * np.float32(bound or 1),
        "r": lambda: (rng.integers(-6, 7, shape) / 2).astype(np.float32),
        "b": lambda: rng.random(shape) < 0.5,
        "i": lambda: (rng.integers(1, 9, shape) * rng.choice([-1, 1], shape)).astype(np.int32),
        "l": lambda: rng.integers(1, 9, shape) * rng.choice([-1, 1], shape),
        "k": lambda: rng.integers(-bound, bound, shape),
        "j": lambda: rng.integers(-bound, bound, shape).astype(np.int32),
        "q": lambda: rng.integers(-128, 128, shape).astype(np.int8),
        "u": lambda: rng.integers(0, 256, shape).astype(np.uint8),
    }
    return np.asarray(draws[kind.removeprefix("w") or "f"]())


def read_literal(text):
    dtype = np.float32 if "." in text else np.int32 if text.endswith("i") else np.int64
    return np.array(read_numbers(text.removesuffix("i")), dtype)


def read_numbers(text):
    numbers = [float(word) if "." in word else int(word) for word in re.findall(r"-?[\d.e]+", text)]
    if not text.startswith("{"):
        return numbers[0]
    return np.reshape(numbers, (text.count(";") + 1, -1)) if ";" in text else numbers


@dataclass(frozen=True)
class Probe:
    name: str

    @cached_property
    def parts(self):
        """The model without the types of its outputs, and its inputs."""
        head, body = self.name.split(": ", 1)
        opset, _, activations = head.partition(" ")
        rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        feeds, constants, stated = {}, {}, {}

        def operand(table, numbers):
            table[name := f"v{len(feeds) + len(constants)}"] = numbers
            return name

        def tensor(found):
            sizes = re.findall(r"[\d?]+", found[3])
            numbers = draw(found[1], int(found[2] or 0), [int(size.rstrip("?")) for size in sizes], rng)
            name = operand(constants if found[1].startswith("w") else feeds, numbers)
            stated[name] = [f"n{size[:-1]}" if "?" in size else int(size) for size in sizes]
            return name

        body = LITERAL.sub(lambda found: operand(constants, read_literal(found[0])), TENSOR.sub(tensor, body))
        body = body if re.match(r"[\w, ]+ = ", body) else f"y = {body}"
        nodes = onnx.parser.parse_graph(f"g () => () {{ {body} }}").node
        outputs = [name for node in nodes for name in node.output if name.startswith("y")]
        graph = helper.make_graph(
            nodes,
            "probe",
            [declaration(name, numbers, stated[name]) for name, numbers in feeds.items()],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            [numpy_helper.from_array(numbers, name) for name, numbers in constants.items()],
        )
        model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", int(opset))])
        if activations:
            results = dict(zip(outputs, load_session(model.SerializeToString()).run(None, feeds), strict=True))
            weights = {name: numbers for name, numbers in constants.items() if name in stated}
            quantize_unit(model.graph, feeds | weights | results, activations)
        return model, feeds

    @property
    def is_unit(self):
        return " " in self.name.split(":")[0]

    @property
    def feeds(self):
        return self.parts[1]

    @cached_property
    def wanted(self):
        return load_session(self.parts[0].SerializeToString()).run(None, self.feeds)

    def save(self, path):
        model = self.parts[0]
        for output, numbers in zip(model.graph.output, self.wanted, strict=True):
            output.CopyFrom(
                declaration(output.name, numbers, [None] * numbers.ndim if "?" in self.name else numbers.shape)
            )
        onnx.save(model, path)
        return path


def declaration(name, numbers, shape):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(numbers.dtype), shape)


def expand(line):
    """Each combination of the line's choices. `@1` repeats the first."""
    for chosen in product(*(choices.split("|") for choices in CHOICE.findall(line))):
        rest = iter(chosen)
        text = CHOICE.sub(lambda _, rest=rest: next(rest), line)
        text = re.sub(r"@(\d)", lambda found, chosen=chosen: chosen[int(found[1]) - 1], text)
        yield re.sub(r" <>|, (?=>)|(?<=<), ", "", text)


def read_probes():
    lines = Path(__file__).with_name("probes.txt").read_text().splitlines()
    return [Probe(name) for line in lines if line and not line.startswith("#") for name in expand(line)]
