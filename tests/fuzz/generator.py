"""From a seed to a case: a model, flags and two sets of inputs."""

import random
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper

from tests.fuzz.blemishes import add_stack_traces, flawed_copy
from tests.fuzz.disguises import disguise
from tests.fuzz.motifs.nesting import add_motif, imports
from tests.fuzz.profiles import random_profile
from tests.fuzz.scope import F16, F32, F64, SYMBOLS, Array, Draft, Scope, Value

OLDEST_OPSET, NEWEST_OPSET, NEWEST_IR = 7, 27, 14  # What the pinned ONNX Runtime takes.
MOST_STEPS = 5
SHARE_WITH_PROFILE = 0.25
# Without a profile, each of these has its share of the graphs.
CONVERSIONS, SHARE_OF_CONVERSION = ("convert-opset", "float16", "edit-interface"), 0.1

Passes = Mapping[str, Mapping[str, str]]  # The entries of `onnx-rewrite passes`, by name.
Feeds = dict[str, Array]


@dataclass(frozen=True)
class Recipe:
    """Each step adds one motif. Leaving steps out shrinks a failing case."""

    seed: int
    left_out: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Case:
    model: onnx.ModelProto
    outputs: list[Value]
    flags: list[str]
    runs: list[Feeds]
    has_data_file: bool
    may_refuse_pins: bool
    stand_in: onnx.ModelProto | None  # What the tool gets in place of the model: a flawed or a disguised copy.
    edits: list[str]  # The flags that undo the disguise.
    counts_fusions: bool  # It has idioms, all in the main graph, where none is dead.
    profile: str | None  # The text of the file for --target.

    def option(self, name: str, default: str = "") -> str:
        return self.flags[self.flags.index(name) + 1] if name in self.flags else default


def choose_passes(seed: int, passes: Passes) -> tuple[set[str], list[str]]:
    """The passes that will run and the flags for that. A pass's draw does not depend on which others exist."""
    rng = random.Random(f"{seed} passes")
    passes = {name: entry for name, entry in passes.items() if name not in CONVERSIONS}
    share, base = rng.choice([0.15, 0.4, 0.4, 0.7, 1]), rng.choice(["default", "-O", "-O", "only"])
    exact_only = base != "-O" and rng.random() < 0.4
    allowed = [name for name, entry in passes.items() if entry["fidelity"] == "exact" or not exact_only]
    named = [name for name in allowed if random.Random(f"{seed} {name}").random() < share]
    if base == "only" and named:
        return set(named), ["--only", ",".join(named)]
    implied = {name for name, entry in passes.items() if entry["enabled_by"] in ("default", base)}
    dropped = sorted(name for name in implied.difference(named) if random.Random(f"{seed} no {name}").random() < 0.15)
    flags = ["-O"] * (base == "-O") + [f"--{name}" for name in named] + [f"--no-{name}" for name in dropped]
    return implied.union(named).difference(dropped), flags


def choose_options(rng: random.Random, running: set[str]) -> dict[str, str]:
    choices = [
        ("split-tree", "--max-outputs", ["", "2", "3", "4"]),
        ("input-tree", "--max-inputs", ["", "2", "3", "4"]),
        ("fold-constants", "--fold-limit", ["", "", "0", "64"]),
        ("remove-qdq", "--qdq-types", ["", "all", "all", "all", "int8,uint16"]),
        ("remove-qdq", "--qdq-clip", ["", "auto", "none", "safe", "all", "inputs"]),
        ("dequantize-weights", "--weight-types", ["", "", "int8", "uint8,int32"]),
        ("split-large-tensors", "--max-tensor-bytes", ["64", "128", "512"]),
    ]
    drawn = [(name, option, rng.choice(values)) for name, option, values in choices]
    return {option: value for name, option, value in drawn if value and name in running}


def choose_conversion(rng: random.Random, passes: Passes) -> str | None:
    index = int(rng.random() / SHARE_OF_CONVERSION)
    return CONVERSIONS[index] if index < len(CONVERSIONS) and CONVERSIONS[index] in passes else None


def conversion_flags(rng: random.Random, conversion: str | None, model: onnx.ModelProto) -> list[str]:
    if conversion == "convert-opset":
        version = ["--ir-version", str(rng.randint(3, NEWEST_IR))] if rng.random() < 0.15 else []
        return ["--opset", str(rng.randint(OLDEST_OPSET, NEWEST_OPSET)), *version]
    if conversion == "float16":
        node = rng.choice(model.graph.node)
        return rng.choice([["--float16"], ["--float16-io"], ["--keep-float", "Add" if node.domain else node.op_type]])
    return []


def start_draft(rng: random.Random, rounds: bool, qdq_clip: str | None, jitter: int | None) -> Draft:
    opset = rng.randint(OLDEST_OPSET, NEWEST_OPSET)
    oldest_ir = helper.find_min_ir_version_for([helper.make_opsetid("", opset)])
    ir_version = rng.randint(oldest_ir, NEWEST_IR if opset >= 11 else 7)
    if opset <= 13 and rng.random() < 0.25:
        ir_version = 3
    float_type = rng.choice([F32] * 8 + [F16, F16, F64])
    jitters = None if jitter is None else np.random.default_rng(jitter)
    return Draft(rng, np.random.default_rng(0), opset, ir_version, float_type, rounds, qdq_clip, jitters)


def finish_model(s: Scope) -> tuple[onnx.ModelProto, list[Value]]:
    """Most loose ends become outputs and the rest are dead code. A few inner values are outputs as well."""
    draft = s.draft
    outputs = [value for value in s.made if value in s.kept or s.chance(0.03 if value.name in draft.read else 0.85)]
    outputs = outputs or [s.emit("Neg", s.floats())]
    graph = s.graph([*draft.inputs, *(value for value, _ in draft.defaults.values())], outputs)
    for value in graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param and s.chance(0.1):
                dim.ClearField("dim_param")
    model = helper.make_model(graph, ir_version=draft.ir_version, opset_imports=imports(draft.opset))
    model.functions.extend(draft.functions)
    if draft.ir_version >= 10 and s.chance(0.2):
        add_stack_traces(model)
    return model, outputs


def draw_input(draft: Draft, value: Value, sizes: Mapping[str, int]) -> Array:
    """Floats include zeros of both signs, and integers the ends of their range."""
    shape, numbers = [sizes[dim] if isinstance(dim, str) else dim for dim in value.shape], draft.numbers
    if value.dtype.kind == "b":
        return np.asarray(numbers.random(shape) < 0.5)
    if value.dtype.kind == "f":
        data = numbers.standard_normal(shape) * (numbers.random(shape) < 0.9)
        if spread := draft.spreads.get(value.name):
            data = spread[0] + spread[1] * data
        return np.asarray(np.asarray(data, F16) if draft.is_halved and not spread else data, value.dtype)
    low, high = draft.ranges[value.name]
    inside = numbers.integers(low, high, shape, endpoint=True)
    return np.where(numbers.random(shape) < 0.5, inside, numbers.choice([low, high], shape)).astype(value.dtype)


def choose_pins(rng: random.Random, model: onnx.ModelProto, draft: Draft) -> tuple[dict[str, int], list[str]]:
    """The symbols that keep one size in both runs, and the flags that pin them."""
    sizes, kind = {symbol: rng.randint(1, 4) for symbol in SYMBOLS}, rng.random()
    if kind < 0.15:
        named = {dim.dim_param for value in model.graph.input for dim in value.type.tensor_type.shape.dim}
        pinned = {symbol: size for symbol, size in sizes.items() if symbol in named and rng.random() < 0.7}
        return pinned, [word for symbol, size in pinned.items() for word in ("--dim", f"{symbol}={size}")]
    if kind < 0.3:
        shapes = {v.name: [sizes.get(str(dim), dim) for dim in v.shape] for v in draft.inputs if v.rank}
        pins = [f"{name}:{','.join(map(str, shape))}" for name, shape in shapes.items() if rng.random() < 0.8]
        return sizes, [word for pin in pins for word in ("--input-shape", pin)]
    return {}, []


def narrowing_flags(rng: random.Random, draft: Draft) -> list[str]:
    declared = [f"{name}:{low},{high}" for name, (low, high) in draft.ranges.items() if rng.random() < 0.7]
    return [word for text in declared for word in ("--assume-range", text)] + ["--narrow-io"] * (rng.random() < 0.3)


def draw_runs(rng: random.Random, draft: Draft, pinned: dict[str, int]) -> list[Feeds]:
    """The second run has other sizes, and overrides the defaults."""
    pairs = {symbol: rng.sample(range(1, 5), 2) for symbol in SYMBOLS}
    runs = []
    for index in range(2):
        sizes = {symbol: pair[index] for symbol, pair in pairs.items()} | pinned
        runs.append({value.name: draw_input(draft, value, sizes) for value in draft.inputs})
    if draft.ir_version >= 4:
        runs[1] |= {name: array for name, (_, array) in draft.defaults.items()}
    return runs


def make_case(recipe: Recipe, passes: Passes, jitter: int | None = None) -> Case:
    """With `jitter`, a seed, the same case with each noisy value moved by about one rounding error."""
    running, flags = choose_passes(recipe.seed, passes)
    rng = random.Random(recipe.seed)
    options = choose_options(rng, running)
    flags += [word for option in options.items() for word in option]
    profile_rng = random.Random(f"{recipe.seed} profile")
    has_profile = profile_rng.random() < SHARE_WITH_PROFILE
    conversion = None if has_profile else choose_conversion(profile_rng, passes)
    rounds = (
        has_profile
        or conversion in ("convert-opset", "float16")
        or any(passes[name]["fidelity"] != "exact" for name in running)
    )
    draft = start_draft(rng, rounds, options.get("--qdq-clip", "auto") if "remove-qdq" in running else None, jitter)
    draft.is_halved = conversion == "float16"
    has_data_file, storage = rng.random() < 0.08, rng.choice(["always", "never", *[""] * 18])
    scope = Scope(draft)
    for step in sorted(set(range(rng.randint(1, MOST_STEPS))) - recipe.left_out):
        draft.rng, draft.numbers = random.Random(f"{recipe.seed} {step}"), np.random.default_rng([recipe.seed, step])
        add_motif(scope)
    model, outputs = finish_model(scope)
    pinned, pin_flags = choose_pins(rng, model, draft)
    runs = draw_runs(rng, draft, pinned)
    flags += pin_flags + (["--external-data", storage] if storage else [])
    if "narrow-int64" in running:
        # --narrow-io retypes the interface on the user's order, even if the target lacks the Casts for that.
        flags += [word for word in narrowing_flags(rng, draft) if not (has_profile and word == "--narrow-io")]
    may_refuse_pins = bool(pin_flags) and draft.has_guarded_branch
    stand_in, edits = flawed_copy(rng, model) if rng.random() < 0.04 else None, []
    flags += conversion_flags(profile_rng, conversion, model)
    if conversion == "edit-interface":
        stand_in, edits = disguise(profile_rng, model, bool(pin_flags))
    profile = random_profile(profile_rng, model) if has_profile else None
    # Without the CPU as a fallback, its fusions are beside the point.
    fuses = not any(word in (profile or "") for word in ('"fails"', '"dla"'))
    # A profile that leaves a part of an idiom to the CPU uploads its inner values, and nodes have to wait for those.
    fuses &= "ordered-uploads = false" not in (profile or "")
    counts_fusions = draft.idiom_depths == {0} and not draft.has_fused_operator and fuses and not conversion
    return Case(model, outputs, flags, runs, has_data_file, may_refuse_pins, stand_in, edits, counts_fusions, profile)
