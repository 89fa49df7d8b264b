"""Set -O beside other optimizers, and judge the targets that are stated against them."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.judge import count_operators
from bench.optimizers import OURS, TIMED_PEERS, Optimizer, Outcome, all_optimizers, judged, run_optimizer
from bench.peer_models import ROOT, ensure_model, python_of
from bench.workloads import CACHE, MIB

KEPT = CACHE / "peers"  # MODEL/OPTIMIZER.onnx and MODEL/outcomes.json, of the last run
WARM_UP_MODEL = ROOT / "models" / "wide_split_decoder.onnx"
MAX_TIME_RATIO = 0.2
MAX_FAULT_LENGTH = 300


def best_of(peers: list[Outcome]) -> Outcome | None:
    return min((peer for peer in peers if peer.right), key=lambda peer: peer.nodes, default=None)


@dataclass(frozen=True)
class Comparison:
    model: str
    original: Outcome
    ours: Outcome
    peers: list[Outcome]

    @property
    def fastest_peer(self) -> Outcome | None:
        finished = [peer for peer in self.peers if peer.optimizer in TIMED_PEERS and not peer.failure]
        return min(finished, key=lambda peer: peer.seconds, default=None)

    @property
    def misses(self) -> list[str]:
        if self.ours.failure:
            return ["no result"]
        best, fastest = best_of(self.peers), self.fastest_peer
        met = {
            "valid": self.ours.valid,
            "right": self.ours.right,
            "nodes": best is None or self.ours.nodes <= best.nodes,
            "time": fastest is None or self.ours.seconds <= MAX_TIME_RATIO * fastest.seconds,
        }
        return [target for target in met if not met[target]]

    @property
    def outcomes(self) -> list[Outcome]:
        return [self.original, self.ours, *self.peers]

    def verdict_cells(self) -> list[str]:
        best, fastest = best_of(self.peers), self.fastest_peer
        return [
            f"`{self.model}`",
            str(self.ours.nodes),
            f"{best.nodes} ({best.optimizer})" if best else "none",
            f"{self.ours.seconds:.3f} s",
            f"{fastest.seconds:.3f} s ({fastest.optimizer})" if fastest else "none",
            f"{self.ours.seconds / fastest.seconds:.2f}x" if fastest else "",
            f"MISSED: {', '.join(self.misses)}" if self.misses else "met",
        ]


def outcome_cells(outcome: Outcome) -> list[str]:
    if outcome.failure:
        return [outcome.optimizer, "failed", "", "", "", "no", "no"]
    cost = [f"{outcome.seconds:.3f} s", f"{outcome.peak_mib:.0f} MiB"] if outcome.seconds else ["", ""]
    verdicts = ["yes" if verdict else "no" for verdict in (outcome.valid, outcome.right)]
    return [outcome.optimizer, str(outcome.nodes), f"{outcome.file_bytes / MIB:.2f} MiB", *cost, *verdicts]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_faults(comparison: Comparison) -> None:
    for outcome in comparison.outcomes:
        for fault in dict.fromkeys(filter(None, (outcome.failure, outcome.invalid, outcome.wrong))):
            print(f"- {outcome.optimizer} on `{comparison.model}`: `{fault[:MAX_FAULT_LENGTH]}`")


def warm_up(optimizers: dict[str, Optimizer]) -> None:
    """Brings each program into the page cache, since a slow one is timed only once."""
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / WARM_UP_MODEL.name
        for name, optimizer in optimizers.items():
            run_optimizer(name, optimizer(WARM_UP_MODEL, target), target, runs=1)


def compare_on(model: str, source: Path, optimizers: dict[str, Optimizer], runs: int) -> Comparison:
    python, folder = python_of("peers"), KEPT / model
    folder.mkdir(parents=True, exist_ok=True)
    original = judged(Outcome("original", file_bytes=source.stat().st_size), python, model, source, source)
    if not original.right:  # then no peer would be right, and any count would meet the target
        sys.exit(f"{model} does not reproduce its own results: {original.failure or original.wrong}")
    outcomes = {}
    for name, optimizer in optimizers.items():
        target = folder / f"{name}.onnx"
        outcome = run_optimizer(name, optimizer(source, target), target, runs)
        outcomes[name] = judged(outcome, python, model, source, target)
    ours, peers = outcomes.pop(OURS), list(outcomes.values())
    (folder / "outcomes.json").write_text(json.dumps([asdict(peer) for peer in peers]))
    return Comparison(model, original, ours, peers)


def compare_with_peers(tool: Path, models: list[str], runs: int) -> bool:
    """Prints every outcome, the verdicts and the faults. Returns whether the targets are met."""
    sources = {model: ensure_model(model) for model in models}
    optimizers = all_optimizers(tool, python_of("peers"))
    warm_up(optimizers)
    print_header("Model", "Optimizer", "Nodes", "File", "Time", "Peak memory", "Valid", "Right")
    comparisons = []
    for model, source in sources.items():
        comparisons.append(compare_on(model, source, optimizers, runs))
        for index, outcome in enumerate(comparisons[-1].outcomes):
            print_row("" if index else f"`{model}`", *outcome_cells(outcome))
    print()
    print_header("Model", "Nodes", "Best right peer", "Time", "Fastest peer", f"Ratio ({MAX_TIME_RATIO}x)", "Verdict")
    for comparison in comparisons:
        print_row(*comparison.verdict_cells())
    print()
    for comparison in comparisons:
        print_faults(comparison)
    return not any(comparison.misses for comparison in comparisons)


def describe_difference(ours: Counter[str], theirs: dict[str, int]) -> str:
    """Our surplus of each operator, the largest first."""
    surplus = {name: ours[name] - theirs.get(name, 0) for name in sorted({*ours, *theirs})}
    return ", ".join(f"{name} {count:+}" for name, count in Counter(surplus).most_common() if count)


def kept_peers(model: str) -> list[Outcome]:
    kept = KEPT / model / "outcomes.json"
    if not kept.exists():
        sys.exit(f"the peers have not run on {model}; ./dev bench {model} runs them")
    return [Outcome(**fields) for fields in json.loads(kept.read_text())]


def operators_left(tool: Path, source: Path) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / source.name
        subprocess.run([tool, source, target, "-O"], capture_output=True, text=True, check=True)
        return count_operators(target)


def compare_node_counts(tool: Path, models: list[str]) -> bool:
    """Runs no peer and no model. Returns whether -O leaves no more nodes than the best peers did."""
    best_peers = {model: best_of(kept_peers(model)) for model in models}
    print_header("Model", "Nodes", "Best right peer", "Difference")
    met = True
    for model, best in best_peers.items():
        ours = operators_left(tool, ensure_model(model))
        peer = [f"{best.nodes} ({best.optimizer})", describe_difference(ours, best.operators)] if best else ["none", ""]
        print_row(f"`{model}`", str(ours.total()), *peer)
        met &= best is None or ours.total() <= best.nodes
    return met
