"""Read the case files, whose format README.md describes."""

import json
import re
from dataclasses import dataclass

import numpy as np
from onnx import helper

from tests.support.graphs import required_inputs

RULES = {"run", "exit", "opset", "match", "feed", "dims", "storage", "session", "invalid", "why"}
RULES |= {"count", "inputs", "outputs", "shape", "type", "rank", "declined", "refusal", "bytes", "fused"}
RULES |= {"version", "interface", "runtime"}
CHOICES = {
    "session": ["default", "off"],
    "invalid": ["input", "both"],
    "storage": ["external"],
    "runtime": ["both", "oldest"],
}
DEFAULT_SIZES = (2, 5)


@dataclass
class Case:
    name: str
    rules: dict[str, str]
    text: str

    def bounds(self, rule):
        """`Split<=7 Constant=0` as (subject, relation, value) triples."""
        return re.findall(r"(\S+?)(<=|>=|=)(\S+)", self.rules.get(rule, ""))


def read_cases(path):
    """Rules before the first case hold for each that does not give them itself."""
    preamble, *blocks = path.read_text().split("# case: ")
    for block in blocks:
        name, _, body = block.partition("\n")
        rules = dict(re.findall(r"^# ([a-z]+): (.*)$", preamble + body, re.MULTILINE))
        assert rules.keys() <= RULES, f"{path.name}: {name} has an unknown rule"
        for rule, values in CHOICES.items():
            assert rules.get(rule) in (None, *values), f"{path.name}: {name} has an unknown {rule}"
        yield Case(f"{path.stem}/{name}", rules, re.sub(r"^#.*\n", "", body, flags=re.MULTILINE))


def random_input(tensor, sizes, trial, rng):
    dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    shape = [sizes.get(d.dim_param, DEFAULT_SIZES[trial]) if d.dim_param else d.dim_value for d in tensor.shape.dim]
    # A condition is false in one trial and true in the other, so both branches run.
    return np.asarray(np.full(shape, trial) if dtype == np.bool_ else rng.standard_normal(shape) * 2, dtype)


def make_feeds(case, model, trial):
    rng, feeds = np.random.default_rng(trial), {}
    given = json.loads(case.rules.get("feed", "{}"))
    sizes = {name: int(values.split(",")[trial]) for name, _, values in case.bounds("dims")}
    required = {value.name for value in required_inputs(model)}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        if value.name in given:
            feeds[value.name] = np.asarray(given[value.name], helper.tensor_dtype_to_np_dtype(tensor.elem_type))
        elif value.name in required:
            feeds[value.name] = random_input(tensor, sizes, trial, rng)
    return feeds
