"""Rewrite random models under random flags, and check each result. See docs/fuzzing.md."""

import argparse
import os
import shlex
import shutil
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import onnx

from tests.fuzz.generator import MOST_STEPS, Passes, Recipe, make_case
from tests.fuzz.oracle import GENERATOR, MODEL, PROFILE, REFUSED, Outcome, save, target_flags
from tests.fuzz.rewriter import Binary, Server
from tests.fuzz.workers import Worker, judge_all
from tests.support.tool import ROOT

MOST_REFUSED = 0.1  # Beyond this share, the generator has lost touch with the runtime.
PROGRESS_EVERY = 5000
SHRUNK_PER_KIND = 3


def seed_range(text: str) -> range:
    first, colon, end = text.partition(":")
    return range(int(first), int(end) if colon else int(first) + 1)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default=range(1000), help="FIRST:END or one seed (default 0:1000)")
    parser.add_argument("--jobs", type=int, default=1, help="processes to run side by side (default 1)")
    parser.add_argument("--keep", type=Path, default=ROOT / ".cache" / "fuzz", help="the folder for failing cases")
    parser.add_argument("--server", type=Path, default=ROOT / "build" / "onnx-rewrite-server", help="see server.cpp")
    parser.add_argument("--require-all-passes", action="store_true", help="fail if some pass never fires")
    parser.add_argument("--show-refused", action="store_true", help="list why originals were refused")
    arguments = parser.parse_args()
    if arguments.jobs < 1 or not arguments.seeds or arguments.seeds.start < 0:
        parser.error("it takes at least one job and one seed, and no seed below 0")
    binary = os.environ.get("ONNX_REWRITE")
    arguments.tool = Binary(Path(binary).resolve()) if binary else Server(arguments.server.resolve())
    if not arguments.tool.path.is_file():
        parser.error(f"there is no {arguments.tool.path}: run ./dev fuzz, or set ONNX_REWRITE")
    return arguments


def list_passes(tool: Binary) -> Passes:
    """Asks a copy, so that the workers inherit no running server. The pass for users' rules has none to fire."""
    entries = type(tool)(tool.path)("passes")["passes"]
    return {entry["name"]: entry for entry in entries if entry["fidelity"] != "unproven"}


def shrink(worker: Worker, recipe: Recipe, outcome: Outcome) -> tuple[Recipe, Outcome]:
    """Leaves out each step that the fault does not need."""
    for step in reversed(range(MOST_STEPS)):
        smaller = Recipe(recipe.seed, recipe.left_out | {step})
        worker.submit(smaller)
        if (found := worker.collect()).kind == outcome.kind:
            recipe, outcome = smaller, found
    return recipe, outcome


def keep(folder: Path, recipe: Recipe, outcome: Outcome, passes: Passes) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "fault.txt").write_text(f"{outcome.stage}: {outcome.detail}\n")
    if outcome.stage == GENERATOR:
        return
    case = make_case(recipe, passes)
    save(case, folder / MODEL)
    (folder / "model.txt").write_text(onnx.printer.to_text(case.model))
    command = ["onnx-rewrite", MODEL, "result.onnx", *case.flags, *case.edits, *target_flags(case, folder / PROFILE)]
    (folder / "command.sh").write_text(shlex.join(command) + "\n")
    for index, feeds in enumerate(case.runs):
        np.savez(folder / f"run{index}.npz", allow_pickle=False, **feeds)


class Tally:
    def __init__(self, passes: Passes) -> None:
        self.passes, self.graphs, self.start = passes, 0, time.monotonic()
        self.graphs_changed: Counter[str] = Counter()
        self.rewrites: Counter[str] = Counter()
        self.refused: dict[str, list[int]] = defaultdict(list)
        self.cured: dict[str, list[int]] = defaultdict(list)
        self.faults: dict[str, list[int]] = defaultdict(list)

    def add(self, seed: int, outcome: Outcome) -> None:
        self.graphs += 1
        self.graphs_changed.update(outcome.fired.keys())
        self.rewrites.update(outcome.fired)
        for cure in outcome.cured:
            self.cured[f"cured: {cure}"].append(seed)
        if outcome.detail:
            (self.refused if outcome.stage == REFUSED else self.faults)[outcome.kind].append(seed)

    def headline(self) -> str:
        faults, seconds = count(self.faults), time.monotonic() - self.start
        return f"{self.graphs} graphs in {seconds:.0f} s: {count(self.refused)} refused by the runtime, {faults} faults"

    def print_passes(self) -> None:
        print(f"{'pass':28}{'graphs':>8}{'rewrites':>10}")
        for name in self.passes:
            print(f"{name:28}{self.graphs_changed[name]:8}{self.rewrites[name]:10}")


def count(kinds: dict[str, list[int]]) -> int:
    return sum(map(len, kinds.values()))


def print_kinds(kinds: dict[str, list[int]]) -> None:
    for kind, seeds in sorted(kinds.items(), key=lambda item: -len(item[1])):
        print(f"{len(seeds):6}  {kind}\n        seeds {' '.join(map(str, sorted(seeds)[:10]))}")


def fuzz(arguments: argparse.Namespace, passes: Passes, workers: list[Worker]) -> Tally:
    tally, to_shrink = Tally(passes), []
    for recipe, outcome in judge_all(workers, map(Recipe, arguments.seeds)):
        tally.add(recipe.seed, outcome)
        if outcome.detail and outcome.stage != REFUSED:
            keep(arguments.keep / str(recipe.seed), recipe, outcome, passes)
            if len(tally.faults[outcome.kind]) <= SHRUNK_PER_KIND:
                to_shrink.append((recipe, outcome))
        if tally.graphs % PROGRESS_EVERY == 0:
            print(tally.headline(), file=sys.stderr)
    for recipe, outcome in to_shrink:
        keep(arguments.keep / str(recipe.seed) / "shrunk", *shrink(workers[0], recipe, outcome), passes)
    return tally


def main() -> int:
    arguments = parse_arguments()
    passes = list_passes(arguments.tool)
    workers = [Worker(arguments.tool, passes) for _ in range(arguments.jobs)]
    try:
        tally = fuzz(arguments, passes, workers)
    finally:
        for worker in workers:
            worker.stop()
    tally.print_passes()
    print(tally.headline())
    too_many_refused = count(tally.refused) > MOST_REFUSED * tally.graphs
    if arguments.show_refused or too_many_refused:
        print_kinds(tally.refused)
    print_kinds(tally.cured)
    print_kinds(tally.faults)
    if tally.faults:
        print(f"The failing cases are in {arguments.keep}")
    if silent := [name for name in passes if not tally.rewrites[name]]:
        print(f"Never fired: {', '.join(silent)}")
    return int(bool(tally.faults or too_many_refused or (silent and arguments.require_all_passes)))


if __name__ == "__main__":
    sys.exit(main())
