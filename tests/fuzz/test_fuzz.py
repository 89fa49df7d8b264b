import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.fuzz.generator import Recipe, make_case
from tests.fuzz.oracle import CaseRun
from tests.fuzz.rewriter import Binary
from tests.fuzz.workers import Worker, judge_all
from tests.support.tool import ROOT

ONE_PASS = {"only": {"fidelity": "exact", "enabled_by": "default"}}


def test_random_graphs_survive_and_reach_every_pass(tmp_path):
    command = [sys.executable, "-m", "tests.fuzz", "--seeds", "0:400", "--require-all-passes", "--keep", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_seed_always_gives_the_same_case():
    for seed in range(10):
        first, second = (make_case(Recipe(seed), ONE_PASS) for _ in range(2))
        assert (first.model, first.flags) == (second.model, second.flags)


class Saboteur(Binary):
    """Stands in for the tool, and does something to each model."""

    def __init__(self, damage, fidelity="exact", findings=()):
        self.damage, self.fidelity, self.findings = damage, fidelity, findings

    def __call__(self, source, target, *flags):
        report = {"exit_status": 0, "fidelity": self.fidelity, "passes": [], "warnings": [], "target": {"findings": []}}
        if target == "--dry-run":
            return report
        model = onnx.load(source)
        self.damage(model)
        onnx.save(model, target)
        return report | {"target": {"findings": self.findings}}


def scale_weights(factor):
    def damage(model):
        for tensor in model.graph.initializer:
            if tensor.data_type == onnx.TensorProto.FLOAT and not model.doc_string:
                scaled = numpy_helper.to_array(tensor) * np.float32(factor)
                tensor.CopyFrom(numpy_helper.from_array(np.asarray(scaled), tensor.name))
        model.doc_string = "scaled"

    return damage


def add_ballast(model):
    model.doc_string = "x" * 2**21


def add_a_word(model):
    model.doc_string += "again"


@pytest.mark.parametrize(
    ("saboteur", "stage"),
    [
        (Saboteur(scale_weights(1 + 2**-22)), "the results differ"),
        (Saboteur(scale_weights(1.002), "rounding"), "the results differ"),
        (Saboteur(lambda model: model.graph.ClearField("node")), "the result is invalid"),
        (Saboteur(lambda model: model.graph.output.pop()), "the interface changes"),
        (Saboteur(add_ballast), "the result grows"),
        (Saboteur(lambda model: model.metadata_props.add(key="new", value="")), "the metadata is wrong"),
        (Saboteur(add_a_word), "a second run changes the result"),
        (Saboteur(add_a_word, findings=[{"severity": "falls-back", "count": 1}]), "the target rejects more nodes"),
    ],
)
def test_the_oracle_notices_damage(tmp_path, saboteur, stage):
    outcomes = (CaseRun(Recipe(seed), ONE_PASS, saboteur, print).judge(tmp_path) for seed in range(20))
    assert any(outcome.stage == stage for outcome in outcomes)


def test_a_crash_costs_one_case():
    worker = Worker(Saboteur(lambda _: os._exit(1)), ONE_PASS)
    try:
        outcomes = [outcome.kind for _, outcome in judge_all([worker], map(Recipe, range(2)))]
    finally:
        worker.stop()
    assert outcomes == ["the rewrite fails: the runtime crashes"] * 2
