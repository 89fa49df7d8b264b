"""Judge --verify: it has to catch corrupted rewrites, and to pass right ones. It runs in the peers' environment."""

import contextlib
import io
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from bench.judge import Feeds, fault_of, feeds_of, runtime
from bench.markdown import print_header, print_row
from bench.mutations import MUTATIONS, Site, nodes_of, rewritten_nodes

OURS, LEAST_SHARE, MOST_SECONDS = "onnx-rewrite", 0.99, 60
JOBS = ["-O", "--float16", *(f"--target={name}" for name in ("webgpu", "webnn", "coreml", "qnn", "dla"))]
MUTANTS, MUTANTS_OF_LARGE, LARGE_BYTES, MOST_DRAWS, FEWEST_SITES = 9, 3, 50 << 20, 400, 20
LAST_BITS = 1e-6
RANDOM_OPERATORS = ("RandomNormalLike", "RandomUniformLike")


def all_values(model: onnx.ModelProto, feeds: Feeds) -> dict[str, Any]:
    exposed = onnx.ModelProto.FromString(model.SerializeToString())
    for node in exposed.graph.node:
        if node.op_type in RANDOM_OPERATORS:
            node.attribute.append(onnx.helper.make_attribute("seed", 1.0))
    names = [name for node in exposed.graph.node for name in node.output if name]
    known = {output.name for output in exposed.graph.output}
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in known)
    return dict(zip(names, runtime.load_session(exposed.SerializeToString()).run(names, feeds), strict=True))


def live_mutants(source: Path, result: onnx.ModelProto, feeds: Feeds) -> Iterator[tuple[str, onnx.ModelProto]]:
    """Those that run, and change some value on the model's own test inputs. The kinds take turns."""
    rng, wanted = random.Random(source.stem), all_values(result, feeds)
    places = rewritten_nodes(onnx.load(source), result)
    if len(places) < FEWEST_SITES:
        places = list(range(len(nodes_of(result))))
    turn = rng.randrange(len(MUTATIONS))
    for draw in islice(count(1), MOST_DRAWS):
        mutation = MUTATIONS[(turn + draw // FEWEST_SITES) % len(MUTATIONS)]
        mutant = onnx.ModelProto()
        mutant.CopyFrom(result)
        site = Site(mutant, rng.choice(places), rng)
        label = f"{mutation.__name__} at {site.node.op_type} '{site.node.output[0]}'"
        if mutation(site) and changes_a_value(mutant, feeds, wanted):
            turn += 1
            yield label, mutant


def changes_a_value(mutant: onnx.ModelProto, feeds: Feeds, wanted: dict[str, Any]) -> bool:
    got: dict[str, Any] = {}
    if fault_of(lambda: got.update(all_values(mutant, feeds))):
        return False
    return not all(is_same(want, got[name]) for name, want in wanted.items())


def is_same(want: Any, got: Any) -> bool:
    """The same numbers in the same order, up to the last bits of the largest."""
    want, got = np.ravel(want), np.ravel(got)
    bound = LAST_BITS * float(np.abs(want[np.isfinite(want)]).max(initial=0)) if want.dtype.kind == "f" else 0
    return bool(want.shape == got.shape and np.allclose(got, want, rtol=0, atol=bound, equal_nan=True))


def we_accept(tool: Path, original: Path, other: Path, _: Feeds) -> bool:
    """With that flag, `verify A B` makes the checks of --verify."""
    command: list[Any] = [tool, "verify", original, other, "--trust-names"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def onnxsim_accepts(original: Path, other: Path, feeds: Feeds) -> bool:
    shapes = {name: list(array.shape) for name, array in feeds.items()}
    compare = import_module("onnxsim.model_checking").compare
    return bool(compare(onnx.load(other), onnx.load(original), 3, shapes, verbose=False))


def polygraphy_accepts(original: Path, other: Path, feeds: Feeds) -> bool:
    backend, comparator, common = (import_module(f"polygraphy.{n}") for n in ("backend.onnxrt", "comparator", "common"))
    loader = comparator.DataLoader(input_metadata=common.TensorMetadata.from_feed_dict(feeds))
    runners = [backend.OnnxrtRunner(partial(runtime.default_session, path)) for path in (original, other)]
    return bool(comparator.Comparator.compare_accuracy(comparator.Comparator.run(runners, data_loader=loader)))


def accepts(check: Callable[..., bool], *arguments: Any) -> bool:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(Exception):
        return check(*arguments)
    return False


def hunt_mutants(tool: Path, source: Path) -> Counter[tuple[str, str]]:
    """A checker that rejects the right result tells nothing about a mutant, so it is not asked."""
    checks: dict[str, Callable[..., bool]] = {
        OURS: partial(we_accept, tool),
        "onnxsim": onnxsim_accepts,
        "Polygraphy": polygraphy_accepts,
    }
    feeds, tally = feeds_of(source.stem)[0], Counter[tuple[str, str]]()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result.onnx")
        subprocess.run([tool, source, path, "-O", "-q"], check=True)
        usable = [name for name in checks if name == OURS or accepts(checks[name], source, path, feeds)]
        tally.update((name, "false alarms") for name in checks if name not in usable)
        wanted = MUTANTS_OF_LARGE if source.stat().st_size > LARGE_BYTES else MUTANTS
        for label, mutant in islice(live_mutants(source, onnx.load(path), feeds), wanted):
            onnx.save(mutant, path)
            for name in usable:
                is_missed = accepts(checks[name], source, path, feeds)
                tally.update([(name, "mutants"), (name, "missed" if is_missed else "caught")])
                if is_missed and name == OURS:
                    print(f"- missed in `{source.stem}`: {label}", flush=True)
    return tally


@dataclass(frozen=True)
class RightRun:
    label: str
    seconds: float
    fault: str


def verify_right_result(tool: Path, source: Path, job: str) -> RightRun:
    command: list[Any] = [tool, source, "--dry-run", "--verify", "--report=-", job]
    start = time.perf_counter()
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    fault = "" if report["verification"]["status"] == "passed" else report["error"]
    run = RightRun(f"`{source.stem}` {job}", time.perf_counter() - start, fault)
    if run.fault or run.seconds > MOST_SECONDS:
        print(f"- {run.label}, {run.seconds:.0f} s: {run.fault}", flush=True)
    return run


def main(tool: Path, *sources: Path) -> int:
    with ProcessPoolExecutor() as pool:
        tally = sum(pool.map(partial(hunt_mutants, tool), sources), Counter[tuple[str, str]]())
    runs = [verify_right_result(tool, source, job) for job in JOBS for source in sources]  # alone, to be timed
    print_header("Check", "Mutants caught", f"Right results of -O rejected, of {len(sources)}")
    tally[OURS, "false alarms"] = sum(bool(run.fault) for run in runs[: len(sources)])
    for name in (OURS, "onnxsim", "Polygraphy"):
        print_row(name, f"{tally[name, 'caught']} of {tally[name, 'mutants']}", str(tally[name, "false alarms"]))
    passed, slowest = sum(not run.fault for run in runs), max(runs, key=lambda run: run.seconds)
    print(f"\n{passed} of {len(runs)} right results pass. The slowest is {slowest.label}, in {slowest.seconds:.0f} s.")
    is_caught = tally[OURS, "caught"] >= LEAST_SHARE * tally[OURS, "mutants"]
    return 0 if is_caught and passed == len(runs) and slowest.seconds <= MOST_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
