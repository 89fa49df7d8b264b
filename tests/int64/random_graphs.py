"""Seeded integer graphs whose values lie around ±2^31."""

import random

import numpy as np

from tests.support.text_models import build_model

EDGE = 2**31
NUMBERS = [1, 2, 3, -2, -3, 7, 46340, 46341, EDGE // 4, EDGE // 2, EDGE - 2, EDGE - 1, EDGE, 1 - EDGE, -EDGE, -EDGE - 1]
ENDS = [0, 0, 1, -1, 5, -5, 215, 216, *NUMBERS]
PREAMBLE = """int64 zero = {0}, int64[1] axis = {0}, int64[1] four = {4}, int64[1] last = {-1}, int64[2] pads = {1, -1},
    int64[1] lowest = {-9223372036854775808}, int64[2] square = {2, 2}, int64[4] order = {3, 0, -1, 1},
    int64 one = {1}, int64 two = {2}, float cube = {3}, uint64 bits = {3}"""
REDUCTIONS = ["Sum", "Prod", "L1", "L2", "SumSquare", "Mean", "Max", "Min"]

# Each makes a vector {y} of four from the vectors {a} and {b}, the input {x} and the non-zero scalars {k} and {m}.
STEPS = [
    *(f"{{y}} = {op} ({{a}}, {{{other}}})" for op in ("Add", "Sub", "Mul", "Min", "Max") for other in "bk"),
    *(f"{{y}} = Bitwise{op} ({{a}}, {{{other}}})" for op in ("And", "Or", "Xor") for other in "bk"),
    *(f"{{y}} = {op} ({{a}})" for op in ("Neg", "Abs", "Sign", "BitwiseNot", "Identity", "Cast <to = 7>")),
    *(f"{{y}} = {op} ({{a}}, {{k}})" for op in ("Div", "Mod", "Mod <fmod = 1>")),
    *(f"{{y}} = {op} ({{x}}, last)" for op in ("Div", "Mod")),
    *(f"{{y}}_r = Reduce{op} ({{a}}, axis)  {{y}} = Expand ({{y}}_r, four)" for op in REDUCTIONS),
    *(f"{{y}}_c = Cast <to = {to}> ({{a}})  {{y}} = Cast <to = 7> ({{y}}_c)" for to in (1, 2, 5, 6, 9, 12, 13)),
    "{y}_c = Cast <to = 6> ({a})  {y}_d = Add ({y}_c, {y}_c)  {y} = Cast <to = 7> ({y}_d)",
    "{y}_c = Cast <to = 13> ({a})  {y}_d = Add ({y}_c, {y}_c)  {y} = Cast <to = 7> ({y}_d)",
    "{y}_c = Less ({a}, {b})  {y} = Where ({y}_c, {k}, {b})",
    "{y}_c = Equal ({a}, {k})  {y} = Cast <to = 7> ({y}_c)",
    "{y}_r = ArgMax ({a})  {y} = Expand ({y}_r, four)",
    "{y}_r, {y} = TopK ({a}, four)",
    "{y}, {y}_r = TopK ({a}, four)",
    "{y}_r = Shape ({a})  {y} = Mul ({y}_r, {b})",
    "{y}_r = Reshape ({a}, square)  {y}_p = MatMul ({y}_r, {y}_r)  {y} = Reshape ({y}_p, four)",
    "{y}_e = Add ({k}, two)  {y}_r = Range ({k}, {y}_e, one)  {y} = Concat <axis = 0> ({y}_r, {y}_r)",
    '{y} = ScatterElements <reduction = "add"> ({a}, order, {b})',
    "{y} = Pow ({a}, two)",
    "{y} = Pow ({a}, cube)",
    *(
        f'{{y}}_c = Cast <to = 13> ({{a}})  {{y}}_d = BitShift <direction = "{way}"> ({{y}}_c, bits)'
        "  {y} = Cast <to = 7> ({y}_d)"
        for way in ("LEFT", "RIGHT")
    ),
    "{y} = Clip ({a}, {k}, {m})",
    "{y} = CumSum ({a}, zero)",
    "{y} = Gather ({a}, order)",
    "{y} = Pad ({a}, pads, {k})",
    "{y} = Slice ({a}, last, lowest, axis, last)",
]


class RandomGraph:
    def __init__(self, seed, length=40):
        self.rng = rng = random.Random(seed)
        self.ranges = {f"x{i}": sorted(rng.choices(ENDS, k=2)) for i in range(4)}
        self.values, self.steps = [], []
        for index in range(length):
            a, b = rng.choices([*self.ranges, *self.values[-6:]], k=2)
            k, m = (f"k{rng.randrange(len(NUMBERS))}" for _ in range(2))
            self.steps.append(rng.choice(STEPS).format(y=f"v{index}", a=a, b=b, k=k, m=m, x=f"x{index % 4}"))
            self.values.append(f"v{index}")

    def flags(self):
        return [f"--assume-range={name}:{low},{high}" for name, (low, high) in self.ranges.items()]

    def model(self, outputs):
        constants = ", ".join(f"int64 k{index} = {{{number}}}" for index, number in enumerate(NUMBERS))
        inputs, outputs = (", ".join(f"int64[4] {name}" for name in names) for names in (self.ranges, outputs))
        body = "\n".join(self.steps)
        return build_model(f"g ({inputs}) => ({outputs}) <{PREAMBLE}, {constants}> {{{body}}}", 18)

    def feeds(self):
        """Mostly the ends of the declared ranges."""

        def draw(low, high):
            choices = self.rng.choice([[low], [high], [low, high, self.rng.randint(low, high)]])
            return np.array(self.rng.choices(choices, k=4), np.int64)

        return {name: draw(*ends) for name, ends in self.ranges.items()}
