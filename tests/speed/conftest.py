import json
from collections import Counter
from dataclasses import dataclass

import numpy as np
import onnx
import pytest

from tests.support.graphs import op_counts
from tests.support.promises import assert_settled
from tests.support.runtime import assert_match, default_session, fused_op_counts, load_session
from tests.support.text_models import build_model


@dataclass
class Optimized:
    rules: set[str]  # Those of fuse and tune that fired.
    codes: set[str]  # Of their refusals.
    operators: Counter
    in_default_session: Counter
    suggestions: list[str]


def feeds_for(session, size):
    rng = np.random.default_rng(size)
    shapes = {port: [dim if isinstance(dim, int) else size for dim in port.shape] for port in session.get_inputs()}
    numbers = {port: 3 * rng.normal(size=shape).astype(np.float32) for port, shape in shapes.items()}
    return {port.name: array > -2 if "bool" in port.type else array for port, array in numbers.items()}


@pytest.fixture
def optimize(tool, tmp_path_factory):
    """Runs -O, and requires the same results at two sizes with the optimizer off and on."""

    def run(text, *flags, opset=17):
        folder = tmp_path_factory.mktemp("model")
        source, result, flags = folder / "in.onnx", folder / "out.onnx", ("-O", "--no-split-tree", *flags)
        onnx.save(build_model(text, opset), source)
        report = json.loads(tool(source, result, *flags, "--full-check", "--report", "-").stdout)
        original = load_session(source)
        for feeds in (feeds_for(original, size) for size in (2, 5)):
            for load in (load_session, default_session):
                assert_match(original.run(None, feeds), load(result).run(None, feeds), "rounding")
        assert_settled(tool, result, flags)
        passes = [each for each in report["passes"] if each["name"] in ("fuse", "tune")]
        return Optimized(
            {remark["rule"] for each in passes for remark in each["rewrites"]},
            {remark["code"] for each in passes for remark in each["declined"]},
            op_counts(onnx.load(result)),
            fused_op_counts(result),
            report["suggestions"],
        )

    return run
