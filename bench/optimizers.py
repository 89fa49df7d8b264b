"""How each optimizer is run, as a whole process with its defaults, and what came of it."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from bench.measure import Command, Sample, measure, median_seconds
from bench.peer_models import ROOT

OURS = "onnx-rewrite"
TIMED_PEERS = ("onnxsim", "onnxslim", "onnxscript")  # those that the time target is stated against
TIMEOUT_SECONDS = 120
EXIT_TIMED_OUT = 124
REPEAT_SECONDS = 3  # a command is run again only while its runs have taken less

# These two have no command line, so this is what their users write.
ONNXSCRIPT = """
import sys, onnx, onnxscript.optimizer
onnx.save(onnxscript.optimizer.optimize(onnx.load(sys.argv[1])), sys.argv[2])
"""
ORT_BASIC = """
import sys, onnxruntime as ort
options = ort.SessionOptions()
options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
options.optimized_model_filepath = sys.argv[2]
ort.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
"""

Optimizer = Callable[[Path, Path], Command]  # from the paths of the input and output models


@dataclass(frozen=True)
class Outcome:
    """What one optimizer made of one model. Each fault is a reason, or empty."""

    optimizer: str
    failure: str = ""  # there is no model to judge
    invalid: str = ""
    wrong: str = ""
    operators: dict[str, int] = field(default_factory=dict)
    file_bytes: int = 0
    seconds: float = 0
    peak_mib: float = 0

    @property
    def nodes(self) -> int:
        return sum(self.operators.values())

    @property
    def valid(self) -> bool:
        return not (self.failure or self.invalid)

    @property
    def right(self) -> bool:
        return not (self.failure or self.wrong)


def all_optimizers(tool: Path, peers_python: Path) -> dict[str, Optimizer]:
    return {
        OURS: lambda source, target: [tool, source, target, "-O"],
        "onnxsim": lambda source, target: [peers_python.with_name("onnxsim"), source, target],
        "onnxslim": lambda source, target: [peers_python.with_name("onnxslim"), source, target],
        "onnxscript": lambda source, target: [peers_python, "-c", ONNXSCRIPT, source, target],
        "ort-basic": lambda source, target: [peers_python, "-c", ORT_BASIC, source, target],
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
    peak_mib = max(sample.peak_mib for sample in samples)
    return Outcome(name, file_bytes=target.stat().st_size, seconds=median_seconds(samples), peak_mib=peak_mib)


def judged(outcome: Outcome, python: Path, model_name: str, original: Path, optimized: Path) -> Outcome:
    if outcome.failure:
        return outcome
    command = with_timeout([python, "-m", "bench.judge", model_name, original, optimized])
    try:
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    except subprocess.CalledProcessError as error:
        return replace(outcome, failure=f"cannot be judged: {describe_failure(error)}")
    return replace(outcome, **json.loads(done.stdout))
