"""Hold a back end against its profile, and against what the tool makes for it. See docs/targets.md."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from models.fetch import CACHE
from tests.browser.chromium import WebnnStandIn, open_browser
from tests.fuzz.rewriter import Binary
from tests.real_models.inputs import FEEDS
from tests.support.runtime import execute, loads_by_default
from tests.support.tool import ROOT
from tests.survey.htp import ddr_bytes, open_emulator
from tests.survey.records import BACK_ENDS, probes_for, read_record, write_record
from tests.survey.trials import Trial, pins_for, random_cases, rewrite_and_run, run_as_it_is, saved_cases
from tests.survey.units import quantize_for_htp

TOOL = Binary(ROOT / "build" / "onnx-rewrite")
PUBLISHED = ("ppocr-v4-detection", "ppocr-v4-recognition", "ppocr-classifier", "all-minilm-l6-v2", "silero-vad")
OPENERS = {"webgpu": open_browser, "qnn": open_emulator, "webnn": partial(open_browser, WebnnStandIn)}


def chosen_probes(arguments):
    return [probe for probe in probes_for(arguments.target) if re.search(arguments.k, probe.name)]


def record(arguments, back_end, path):
    """Run the probes as they are, and update the record."""
    outcomes = read_record(arguments.target)
    for probe in chosen_probes(arguments):
        trial = run_as_it_is(back_end, probe.save(path), probe.feeds, probe.wanted)
        outcomes[probe.name] = trial.outcomes
        yield probe.name, trial
    write_record(arguments.target, outcomes)


def probes(arguments, back_end, path):
    """Rewrite the probes, and run the results."""
    for probe in chosen_probes(arguments):
        yield probe.name, rewrite_and_run(TOOL, arguments.target, back_end, probe.save(path), probe.feeds)


def cases(arguments, back_end, path):
    """Rewrite the cases of TARGET-cases.txt with -O, and run the results."""
    for name, model, feeds in saved_cases(arguments.target):
        if re.search(arguments.k, name):
            onnx.save(model, path)
            yield name, rewrite_and_run(TOOL, arguments.target, back_end, path, feeds, "-O")


def random(arguments, back_end, path):
    """Rewrite the fuzzer's graphs, every other one with -O and pins, and run the results."""
    for seed, case in random_cases(arguments.count, arguments.first_seed):
        onnx.save(case.model, path)
        flags = ["-O", *pins_for(case.runs[0])] if seed % 2 or arguments.target != "webgpu" else []
        if loads_by_default(path) and not (flags and case.may_refuse_pins):
            yield f"seed {seed}", rewrite_and_run(TOOL, arguments.target, back_end, path, case.runs[0], *flags)


def saved_models(arguments):
    for inputs in sorted((arguments.folder or ROOT / ".cache" / "zoo").glob("*.npz")):
        yield inputs.with_suffix(".onnx"), dict(np.load(inputs))
    for name in () if arguments.folder else PUBLISHED:
        yield CACHE / f"{name}.onnx", FEEDS[name][0]


def pinned_models(arguments, path):
    """Copies each model to `path`, and gives its name, its inputs and their pins."""
    for source, given in saved_models(arguments):
        if not re.search(arguments.k, source.stem):
            continue
        shutil.copy(source, path)
        feeds = dict(given)
        if source == CACHE / "silero-vad.onnx":  # Its rate chooses a branch.
            TOOL(path, path, "--input-value", f"sr={feeds.pop('sr')}")
        yield source.stem, feeds, pins_for(feeds)


def scoreboard(arguments, back_end, path):
    """Run the zoo and the published models, after -O with pinned inputs."""
    for name, feeds, pins in pinned_models(arguments, path):
        if arguments.quantize:
            TOOL(path, path, "--target", arguments.target, "--clamp-masks", *pins)
            quantize_for_htp(path, feeds, arguments.quantize)
        if arguments.as_exported or arguments.onnxslim:
            wanted = execute(path, feeds)
            TOOL(path, path, "--only", "constants-to-initializers", *pins)
            if arguments.onnxslim:
                subprocess.run([arguments.onnxslim, path, path], check=True, capture_output=True)
            yield name, run_as_it_is(back_end, path, feeds, wanted)
        else:
            yield name, rewrite_and_run(TOOL, arguments.target, back_end, path, feeds, "-O", *pins)


def traffic(arguments, _back_end, path):
    """Compare the DDR bytes of the HTP's compiler for those models, as exported and after."""
    for name, _, pins in pinned_models(arguments, path):
        TOOL(path, path, "--only", "constants-to-initializers", *pins)
        before = ddr_bytes(path)
        TOOL(path, path, "--target", "qnn")
        after = ddr_bytes(path)
        yield (
            name,
            Trial(f"{after / max(before, 1):.3f}", [before, after], is_clean=0 < after <= (before or after) * 1.05),
        )


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev survey", description=__doc__)
    parser.add_argument("target", choices=BACK_ENDS)
    jobs = parser.add_subparsers(required=True)
    for job in (record, probes, cases, random, scoreboard, traffic):
        options = jobs.add_parser(job.__name__, help=job.__doc__)
        options.set_defaults(job=job)
        if job is random:
            options.add_argument("--count", type=int, default=300)
            options.add_argument("--first-seed", type=int, default=0)
        else:
            options.add_argument("-k", default="", help="only the names that match this regular expression")
        if job in (scoreboard, traffic):
            options.add_argument("--folder", type=Path, help="take each NAME.onnx with NAME.npz from here instead")
        if job is scoreboard:
            options.add_argument("--onnxslim", metavar="PROGRAM", help="pin the inputs, and run onnxslim instead")
            options.add_argument("--quantize", choices=["uint8", "uint16"], help="first, with such activations")
            options.add_argument("--as-exported", action="store_true", help="only pin the inputs")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    trials = []
    with OPENERS[arguments.target]() as back_end, tempfile.TemporaryDirectory() as folder:
        for name, trial in arguments.job(arguments, back_end, Path(folder, "model.onnx")):
            print(name, trial.verdict, *trial.outcomes, sep="\t", flush=True)
            trials.append(trial)
    clean, broken = (sum(getattr(trial, trait) for trial in trials) for trait in ("is_clean", "is_broken"))
    print(f"{clean} of {len(trials)} clean, {broken} wrong or throwing")
    return int(any(trial.is_broken and trial.verdict != "fails" for trial in trials))


if __name__ == "__main__":
    sys.exit(main())
