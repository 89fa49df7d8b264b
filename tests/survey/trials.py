"""Rewrite a model for a back end, run it there, and compare it with the original on the CPU."""

from collections import Counter
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np
import onnx

from tests.acceptance.case_files import make_feeds, read_cases
from tests.fuzz.generator import Recipe, make_case
from tests.support.runtime import execute
from tests.support.text_models import build_model
from tests.survey.outcomes import outcome_of

NO_GPU_FORM = ("TopK", "NonZero", "NonMaxSuppression")
ANY_PASS_MAY_ROUND = {"lower": {"fidelity": "rounding", "enabled_by": "default"}}


@dataclass
class Trial:
    verdict: str
    outcomes: list  # One for each build. Empty if the verdict is `fails`.
    is_clean: bool

    @property
    def is_broken(self):
        return bool({"wrong", "throws"} & set(self.outcomes))


def stays_off_the_cpu(run, arrays):
    """A browser has no int64, so it may keep one Cast at each such border, and what has no form for a GPU."""
    left = Counter(run.on_cpu)
    if run.build in ("jsep", "native"):
        left["Cast"] -= sum(array.dtype == np.int64 for array in arrays) + sum(left.pop(op, 0) for op in NO_GPU_FORM)
    return not +left and run.partitions == 1


def run_as_it_is(back_end, path, feeds, wanted, verdict="fails"):
    runs = back_end.runs(path, feeds)
    trial = Trial(verdict, [outcome_of(run, wanted) for run in runs], is_clean=False)
    trial.is_clean = not trial.is_broken and all(stays_off_the_cpu(run, [*feeds.values(), *wanted]) for run in runs)
    return trial


def rewrite_and_run(tool, target, back_end, path, feeds, *flags):
    """`tool` gives the report of a command."""
    result = Path(path).with_suffix(".result.onnx")
    report = tool(path, result, "--target", target, *flags)
    assert report["exit_status"] < 2, report["error"]
    verdict = report["target"]["verdict"]
    if verdict == "fails":
        return Trial(verdict, [], is_clean=False)
    return run_as_it_is(back_end, result, feeds, execute(path, feeds), verdict)


def pins_for(feeds):
    return [f"--input-shape={name}:{','.join(map(str, data.shape))}" for name, data in feeds.items() if data.ndim]


def saved_cases(target):
    """The name, the model and the inputs of each case in TARGET-cases.txt. All did harm there as they are."""
    for case in read_cases(Path(__file__).with_name(f"{target}-cases.txt")):
        model = build_model(case.text, int(case.rules.get("opset", 17)))
        yield case.name, model, make_feeds(case, model, 0)


def is_for_any_adapter(case):
    """The software adapter has no float16, and a browser cannot be handed every type."""
    text = onnx.printer.to_text(case.model)
    return not any(name in text for name in ("float16", "to: int = 10", "int4", "uint64"))


def random_cases(how_many, first_seed=0):
    """The fuzzer's models, with their seeds."""
    cases = ((seed, make_case(Recipe(seed), ANY_PASS_MAY_ROUND)) for seed in count(first_seed))
    return islice(((seed, case) for seed, case in cases if is_for_any_adapter(case)), how_many)
