"""The flags that every backend test model and every real model goes through, and what each set promises."""

from dataclasses import dataclass

from tests.support.graphs import inner_constants, widest

REGROUPED = ("Concat", "Max", "Min", "Sum")
NOT_REGROUPED = ("Einsum", "Mean")


@dataclass(frozen=True)
class FlagSet:
    name: str
    flags: tuple[str, ...]
    max_outputs: int = 6
    max_inputs: int | None = None
    match: str = "exact"

    def __str__(self):
        return self.name

    def expected_status(self, model):
        return 1 if self.max_inputs and widest(model, NOT_REGROUPED, "input") > self.max_inputs else 0

    def assert_met(self, model):
        assert not inner_constants(model.graph)
        assert widest(model, ["Split"], "output") <= self.max_outputs
        if self.max_inputs:
            assert widest(model, REGROUPED, "input") <= self.max_inputs


FLAG_SETS = [
    FlagSet("default", ()),
    FlagSet(
        "narrowest",
        ("--max-outputs", "2", "--max-inputs", "2", "--wrap-qdq-rank", "--narrow-int64"),
        max_outputs=2,
        max_inputs=2,
    ),
    FlagSet("optimize", ("-O",), match="rounding"),
    FlagSet(
        "shapes", ("--inline-functions", "--sum-to-add", "--state-kernel-shape", "--split-to-slice", "--infer-shapes")
    ),
]
