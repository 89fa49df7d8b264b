"""How each optimizer is run, as a whole process with its defaults, and what came of it."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bench.measure import Command, Sample, measure, median_seconds
from bench.peer_models import ROOT

OURS = "onnx-rewrite"
TIMEOUT_SECONDS = 120
EXIT_TIMED_OUT = 124
REPEAT_SECONDS = 3  # a command is run again only while its runs have taken less

Optimizer = Callable[[Path, Path], Command]  # from the paths of the input and output models


@dataclass(frozen=True)
class Outcome:
    """What one optimizer made of one model. Each fault is a reason, or empty."""

    optimizer: str
    failure: str = ""  # there is no model to judge
    invalid: str = ""
    wrong: str = ""
    wrong_in_openvino: str = ""
    latency: float = 0  # over the original's
    lost_fusions: int = 0
    seconds: float = 0  # of the optimizer itself

    @property
    def right(self) -> bool:
        return not (self.failure or self.invalid or self.wrong)


def all_optimizers(tool: Path, peers_python: Path) -> dict[str, Optimizer]:
    """A tree of Splits is for GPUs, and costs a CPU time."""
    return {
        OURS: lambda source, target: [tool, source, target, "-O", "--no-split-tree"],
        "onnxsim": lambda source, target: [peers_python.with_name("onnxsim"), source, target],
        "onnxslim": lambda source, target: [peers_python.with_name("onnxslim"), source, target],
    }


def with_timeout(command: Command, seconds: float = TIMEOUT_SECONDS) -> Command:
    # In the foreground, so that Ctrl-C reaches the command.
    return ["timeout", "--foreground", "--kill-after=5", str(seconds), *command]


def describe_failure(error: subprocess.CalledProcessError) -> str:
    if error.returncode == EXIT_TIMED_OUT:
        return "timed out"
    last_line = error.stderr.strip().rpartition("\n")[2]
    return f"exit status {error.returncode}: {last_line}".removesuffix(": ")


def run_optimizer(name: str, command: Command, target: Path, runs: int, timeout: float = TIMEOUT_SECONDS) -> Outcome:
    """Leaves the last run's model at `target`, still to be judged."""
    samples: list[Sample] = []
    while len(samples) < runs and sum(sample.seconds for sample in samples) < REPEAT_SECONDS:
        target.unlink(missing_ok=True)  # replacing a file costs a sync that a new one does not
        try:
            samples.append(measure(with_timeout(command, timeout)))
        except subprocess.CalledProcessError as error:
            return Outcome(name, failure=describe_failure(error))
    if not target.exists():
        return Outcome(name, failure="wrote no model")
    return Outcome(name, seconds=median_seconds(samples))


def judged(outcomes: list[Outcome], python: Path, model_name: str, original: Path, folder: Path) -> list[Outcome]:
    """Each optimizer's model is in `folder`, under its name."""
    paths = {each.optimizer: folder / f"{each.optimizer}.onnx" for each in outcomes if not each.failure}
    command: Command = [python, "-m", "bench.judge", model_name, original, *paths.values()]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    verdicts = dict(zip(paths, json.loads(done.stdout), strict=True))
    return [replace(each, **verdicts.get(each.optimizer, {})) for each in outcomes]
