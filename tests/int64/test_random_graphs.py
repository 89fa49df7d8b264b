"""No interval excludes a real value, and no result changes."""

import os
import re

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from tests.int64.random_graphs import RandomGraph
from tests.support.promises import assert_settled
from tests.support.runtime import assert_identical, load_session

SEEDS = range(int(os.environ.get("INT64_SEEDS", "25")))
ORDERINGS = {
    "Min": np.minimum,
    "Max": np.maximum,
    "Clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "ReduceMin": lambda x, _: x.min(),
    "ReduceMax": lambda x, _: x.max(),
}


def orders_rightly(model, values):
    """ONNX Runtime's int64 Min, Max and Clip misorder some numbers beyond int32, and such a run shows nothing."""
    values = values | {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    return all(
        np.all(ORDERINGS[node.op_type](*map(values.get, node.input)) == values[node.output[0].removesuffix("_r")])
        for node in model.graph.node
        if node.op_type in ORDERINGS
    )


def runs_of(graph):
    """The inputs and every value, for each of a few runs."""
    exposed = graph.model(graph.values)
    session = load_session(exposed.SerializeToString())
    trials = [graph.feeds() for _ in range(30)]
    runs = [feeds | dict(zip(graph.values, session.run(None, feeds), strict=True)) for feeds in trials]
    return [values for values in runs if orders_rightly(exposed, values)]


def graph_and_runs(seed):
    while not (runs := runs_of(graph := RandomGraph(seed))):
        seed += 1_000_000
    return graph, runs


@pytest.mark.parametrize("seed", SEEDS)
def test_intervals_hold_every_value(narrow, seed):
    graph, runs = graph_and_runs(seed)
    row = narrow(graph.model(graph.values), "--narrow-io", *graph.flags())["pass"]
    details = " ".join(entry["detail"] for entry in row["rewrites"] + row["declined"] if entry["op"] == "output")
    claims = re.findall(r"'(v\d+)' lies in \[(-?\d+), (-?\d+)\]", details)
    assert len(claims) >= 10
    for name, low, high in claims:
        seen = np.concatenate([values[name] for values in runs])
        assert int(low) <= int(seen.min()) <= int(seen.max()) <= int(high), graph.steps[int(name[1:])]


@pytest.mark.parametrize("seed", SEEDS)
def test_results_do_not_change(tool, narrow, seed, tmp_path):
    graph, runs = graph_and_runs(seed)
    outputs = graph.values[seed % 3 :: 3]
    flags = [*graph.flags(), *["--narrow-io"] * (seed % 2), *["-O"] * (seed % 5 == 0)]
    assert narrow(graph.model(outputs), *flags)["pass"]["applied"]
    target = tmp_path / "out.onnx"
    onnx.checker.check_model(target, full_check=True)
    assert_settled(tool, target, flags)
    session = load_session(target)
    types = {entry.name: entry.type.removeprefix("tensor(").removesuffix(")") for entry in session.get_inputs()}
    for values in runs:
        results = session.run(None, {name: values[name].astype(dtype) for name, dtype in types.items()})
        assert_identical([values[name] for name in outputs], [result.astype(np.int64) for result in results])
