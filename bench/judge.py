"""Print, as JSON, the operators of an optimized model and why it is not valid or not right.

It runs as a process of its own, since a broken model can crash the runtime, and in the peers' environment, so that no
peer fails for writing what only a newer ONNX accepts.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import onnx
import onnxruntime as ort  # type: ignore[import-untyped]

from models import zoo

# By name, because the tests have no annotations and stay out of the type check.
inputs, graphs, runtime = map(
    import_module, ("tests.real_models.inputs", "tests.support.graphs", "tests.support.runtime")
)


def count_operators(path: Path) -> Counter[str]:
    """At every depth and without Constant, which some tools write where others write an initializer."""
    nodes = graphs.all_nodes(onnx.load(path, load_external_data=False))
    return Counter(node.op_type for node in nodes if node.op_type != "Constant")


def check_valid(path: Path) -> None:
    options = ort.SessionOptions()
    options.log_severity_level = 4
    ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    onnx.checker.check_model(path, full_check=True)


def check_right(original: Path, path: Path, all_feeds: list[dict[str, Any]]) -> None:
    before, after = runtime.load_session(original), runtime.load_session(path)
    for feeds in all_feeds:
        runtime.assert_match(before.run(None, feeds), after.run(None, feeds), "rounding")


def fault_of(check: Callable[[], None]) -> str:
    try:
        check()
    except Exception as error:  # the runtime's errors have no common base
        return " ".join(str(error).split()) or type(error).__name__
    return ""


def judge(original: Path, path: Path, all_feeds: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "operators": count_operators(path),
        "invalid": fault_of(lambda: check_valid(path)),
        "wrong": fault_of(lambda: check_right(original, path, all_feeds)),
    }


if __name__ == "__main__":
    model_name, original_path, optimized_path = sys.argv[1:]
    model_feeds = [zoo.feeds_of(model_name)] if model_name in zoo.NAMES else inputs.FEEDS[model_name]
    print(json.dumps(judge(Path(original_path), Path(optimized_path), model_feeds)))
