"""Print, as JSON, how fast each optimized model is, and why it is not valid or not right.

It runs in the peers' environment, so that no peer fails for writing what only a newer ONNX accepts.
"""

import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from bench.latency import latency_ratios
from models import zoo

Feeds = dict[str, Any]
FUSIONS = ("Gelu", "LayerNormalization", "RMSNormalization", "Attention")  # the ends of operators' names
CHAOTIC_SHARE = 0.1

# By name, because the tests have no annotations and stay out of the type check.
inputs, runtime = map(import_module, ("tests.real_models.inputs", "tests.support.runtime"))


def feeds_of(model: str) -> list[Feeds]:
    return [zoo.feeds_of(model)] if model in zoo.NAMES else list(inputs.FEEDS[model])


def check_valid(original: Path, path: Path) -> None:
    runtime.default_session(path)
    if not fault_of(lambda: onnx.checker.check_model(original, full_check=True)):
        onnx.checker.check_model(path, full_check=True)


def check_right(original: Path, path: Path, all_feeds: list[Feeds]) -> None:
    """An output that the original itself changes by a tenth when the optimizer is switched can show only its shape."""
    sessions = runtime.load_session(original), runtime.default_session(original), runtime.default_session(path)
    for feeds in all_feeds:
        for want, other, got in zip(*(each.run(None, feeds) for each in sessions), strict=True):
            is_chaotic = np.linalg.norm(other - want) > CHAOTIC_SHARE * np.linalg.norm(want)
            runtime.assert_match([want], [got], "inf" if is_chaotic else "rounding")


def check_openvino(path: Path, feeds: Feeds, wanted: list[Any]) -> None:
    model = import_module("openvino").compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    runtime.assert_match(wanted, list(model(feeds).to_tuple()), "rounding")


def fault_of(check: Callable[[], None]) -> str:
    try:
        check()
    except Exception as error:  # the runtimes' errors have no common base
        return " ".join(str(error).split()) or type(error).__name__
    return ""


def find_faults(original: Path, path: Path, all_feeds: list[Feeds]) -> dict[str, Any]:
    return {
        "invalid": fault_of(lambda: check_valid(original, path)),
        "wrong": fault_of(lambda: check_right(original, path, all_feeds)),
    }


def count_fusions(path: Path) -> int:
    return sum(count for op, count in runtime.fused_op_counts(path).items() if op.endswith(FUSIONS))


def find_new_openvino_fault(original: Path, path: Path, feeds: Feeds) -> str:
    wanted = runtime.execute(original, feeds)
    fault = fault_of(lambda: check_openvino(path, feeds, wanted))
    return fault if fault and not fault_of(lambda: check_openvino(original, feeds, wanted)) else ""


def judge(original: Path, paths: list[Path], all_feeds: list[Feeds]) -> list[dict[str, Any]]:
    """The first of `paths` is ours."""
    verdicts = {path: find_faults(original, path, all_feeds) for path in paths}
    valid = [path for path in paths if not verdicts[path]["invalid"]]
    ratios = latency_ratios([runtime.default_session(path) for path in (original, *valid)], all_feeds[0])
    for path, ratio in zip(valid, ratios, strict=True):
        verdicts[path]["latency"] = ratio
    if (ours := paths[0]) in valid:
        verdicts[ours]["lost_fusions"] = max(0, count_fusions(original) - count_fusions(ours))
        verdicts[ours]["wrong_in_openvino"] = find_new_openvino_fault(original, ours, all_feeds[0])
    return list(verdicts.values())


if __name__ == "__main__":
    model_name, original_path, *optimized = sys.argv[1:]
    print(json.dumps(judge(Path(original_path), list(map(Path, optimized)), feeds_of(model_name))))
