"""Set -O beside other optimizers, and judge the targets that are stated against them."""

import statistics
from dataclasses import dataclass
from pathlib import Path

from bench.markdown import print_header, print_row
from bench.optimizers import Optimizer, Outcome, all_optimizers, judged, run_optimizer
from bench.peer_models import ensure_model, python_of
from bench.workloads import CACHE

KEPT = CACHE / "peers"  # MODEL/OPTIMIZER.onnx, of the last run
MAX_MEAN_LATENCY, MAX_LATENCY, MAX_BEHIND_PEER, MAX_TIME_RATIO = 0.88, 1.05, 1.05, 0.2
MAX_FAULT_LENGTH = 300


@dataclass(frozen=True)
class Comparison:
    model: str
    ours: Outcome
    peers: list[Outcome]

    @property
    def time_ratio(self) -> float:
        """Of -O itself, to the fastest peer that finished."""
        return self.ours.seconds / min((peer.seconds for peer in self.peers if not peer.failure), default=float("inf"))

    @property
    def misses(self) -> list[str]:
        if self.ours.failure:
            return ["no result"]
        met = {
            "right": self.ours.right,
            "OpenVINO": not self.ours.wrong_in_openvino,
            "slower": self.ours.latency <= MAX_LATENCY,
            "behind a peer": all(self.ours.latency <= MAX_BEHIND_PEER * p.latency for p in self.peers if p.right),
            "fusions": not self.ours.lost_fusions,
            "time": self.time_ratio <= MAX_TIME_RATIO,
        }
        return [target for target in met if not met[target]]

    @property
    def outcomes(self) -> list[Outcome]:
        return [self.ours, *self.peers]

    def cells(self) -> list[str]:
        latencies = [f"{each.latency:.2f}" if each.right else "failed" for each in self.outcomes]
        verdict = f"MISSED: {', '.join(self.misses)}" if self.misses else "met"
        return [f"`{self.model}`", *latencies, f"{self.ours.seconds:.2f} s, {self.time_ratio:.2f}x", verdict]


def print_faults(comparison: Comparison) -> None:
    for each in comparison.outcomes:
        for fault in dict.fromkeys(filter(None, (each.failure, each.invalid, each.wrong, each.wrong_in_openvino))):
            print(f"- {each.optimizer} on `{comparison.model}`: `{fault[:MAX_FAULT_LENGTH]}`")


def compare_on(model: str, optimizers: dict[str, Optimizer], runs: int) -> Comparison:
    source, folder = ensure_model(model), KEPT / model
    folder.mkdir(parents=True, exist_ok=True)
    targets = {name: folder / f"{name}.onnx" for name in optimizers}
    outcomes = [run_optimizer(name, optimizers[name](source, path), path, runs) for name, path in targets.items()]
    ours, *peers = judged(outcomes, python_of("peers"), model, source, folder)
    return Comparison(model, ours, peers)


def mean_latency(outcomes: tuple[Outcome, ...]) -> float:
    """Where an optimizer fails, its user keeps the original."""
    return statistics.geometric_mean(each.latency if each.right else 1 for each in outcomes)


def compare_with_peers(tool: Path, models: list[str], runs: int) -> bool:
    """Prints the latencies, the verdicts and the faults. Returns whether the targets are met."""
    optimizers = all_optimizers(tool, python_of("peers"))
    print_header("Model", *optimizers, f"Time of -O, over the fastest peer's ({MAX_TIME_RATIO}x)", "Verdict")
    comparisons = []
    for model in models:
        comparisons.append(compare_on(model, optimizers, runs))
        print_row(*comparisons[-1].cells())
    means = [mean_latency(column) for column in zip(*(each.outcomes for each in comparisons), strict=True)]
    is_mean_met = means[0] <= min(MAX_MEAN_LATENCY, *means)
    print_row("Geometric mean", *(f"{mean:.3f}" for mean in means), "", "met" if is_mean_met else "MISSED")
    print()
    for comparison in comparisons:
        print_faults(comparison)
    return is_mean_met and not any(comparison.misses for comparison in comparisons)
