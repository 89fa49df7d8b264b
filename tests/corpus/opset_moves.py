"""Move ONNX's backend test models to other opsets, and count the outcomes beside those of onnx.version_converter.

./dev python -m tests.corpus.opset_moves 13 28 [--every N] [--no-peer]
"""

import argparse
import os
import subprocess
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import version_converter
from onnx.reference import ReferenceEvaluator

from tests.corpus.backend_models import find_models, read_feeds, read_value
from tests.support.runtime import load_session
from tests.support.tool import ROOT


def results(load, path, feeds):
    """None if the model does not load or run."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return load(str(path)).run(None, feeds)
    except Exception:  # The errors of the two have no narrower base.
        return None


def agree(wanted, outputs):
    if wanted is None or outputs is None:
        return wanted is outputs
    if isinstance(wanted, list):
        return isinstance(outputs, list) and len(wanted) == len(outputs) and all(map(agree, wanted, outputs))
    want, got = np.asarray(wanted), np.asarray(outputs)
    if want.shape != got.shape:
        return False
    if want.dtype.kind in "biuOSU":
        return want.tolist() == got.tolist()
    bound = 1e-2 if want.dtype.itemsize <= 2 else 1e-3
    return np.allclose(got.astype(np.float64), want.astype(np.float64), bound, bound / 10, equal_nan=True)


def is_valid(path):
    try:
        onnx.checker.check_model(path, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


class Original:
    def __init__(self, path):
        self.path, self.feeds = path, read_feeds(path)[0]
        self.in_runtime = results(load_session, path, self.feeds)

    def stored_outputs(self):
        folder, outputs = self.path.parent / "test_data_set_0", onnx.load(self.path).graph.output
        if not folder.is_dir():
            return self.in_runtime
        return [read_value(folder / f"output_{index}.pb", value) for index, value in enumerate(outputs)]

    def judge(self, path):
        """`same`, `broken` or `wrong`. It is `valid` if neither ONNX Runtime nor ONNX's evaluator can tell."""
        if not is_valid(path) and is_valid(self.path):
            return "broken"
        outputs = results(load_session, path, self.feeds)
        if self.in_runtime is not None:
            if outputs is None:
                return "broken"
            return "same" if agree(self.in_runtime, outputs) or agree(self.stored_outputs(), outputs) else "wrong"
        stored = self.stored_outputs()
        if outputs is not None and agree(stored, outputs):
            return "same"
        evaluated = results(ReferenceEvaluator, path, self.feeds)
        if evaluated is not None and agree(stored, evaluated):
            return "same"
        can_tell = evaluated is not None and agree(stored, results(ReferenceEvaluator, self.path, self.feeds))
        return "wrong" if can_tell else "valid"


def move_with_tool(binary, original, opset, target):
    """The outcome, and the message of a refusal."""
    command = [binary, original.path, target, "--opset", str(opset), "--quiet"]
    # The tool's own checks take most of its time, and matter only for a result that the judge finds broken.
    for flags in (["--skip-check"], []):
        done = subprocess.run(command + flags, capture_output=True, text=True, check=False)
        if done.returncode:
            return "refused" if done.returncode == 3 else "broken", done.stderr.strip()
        if (outcome := original.judge(target)) != "broken":
            break
    return outcome, ""


def move_with_onnx(original, opset, target):
    """In a child process, since the converter may crash."""
    if not (child := os.fork()):
        status = 1
        try:
            onnx.save(version_converter.convert_version(onnx.load(original.path), opset), target)
            status = 0
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return original.judge(target) if status == 0 else "refused" if status == 1 else "broken"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opsets", type=int, nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take every Nth model")
    parser.add_argument("--first", type=int, default=0, help="start at this model")
    parser.add_argument("--no-peer", action="store_true", help="leave onnx.version_converter out")
    parser.add_argument("--tool", default=ROOT / "build" / "onnx-rewrite")
    arguments, counts = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "out.onnx")
        for name, path in list(find_models().items())[arguments.first :: arguments.every]:
            original = Original(path)
            for opset in arguments.opsets:
                outcome, message = move_with_tool(arguments.tool, original, opset, target)
                counts["onnx-rewrite", opset, outcome] += 1
                if outcome != "same":
                    print(outcome, opset, name, message, flush=True)
                if not arguments.no_peer:
                    counts["onnx.version_converter", opset, move_with_onnx(original, opset, target)] += 1
    for key, count in sorted(counts.items()):
        print(*key, count)


if __name__ == "__main__":
    main()
