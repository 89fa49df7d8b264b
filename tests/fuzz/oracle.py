"""What has to hold of a rewritten case."""

import operator
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort

from tests.fuzz.blemishes import LOCAL_PATH
from tests.fuzz.generator import Case, Feeds, Passes, Recipe, make_case
from tests.fuzz.profiles import count_rejected, has_race
from tests.fuzz.rewriter import Binary, Report
from tests.fuzz.scope import F16, HALF_NOISE, Array
from tests.support.claims import bind_symbols, wrong_claims
from tests.support.graphs import all_nodes, interface
from tests.support.runtime import assert_identical, fused_op_counts, rounding_bound

MODEL, PROFILE = "model.onnx", "profile.toml"
REFUSED = "the original is refused"  # No fault of the tool.
DEFAULT_SESSION = "a default session refuses the result"
DEFAULT_RESULTS = "the results differ in a default session"
GENERATOR = "the generator fails"
JITTERED_RUNS, JITTER_MARGIN = 6, 8
DEFAULT_FOLD_LIMIT, BYTES_PER_NODE = 2**20, 256
CANNOT_CONVERT = "cannot go to|IR version|after the conversion|cannot change|--qdq-clip"
# Under --float16 these may flip on any input.
JUMPS = {
    "ArgMax",
    "ArgMin",
    "Cast",
    "CastLike",
    "Ceil",
    "Equal",
    "Floor",
    "Greater",
    "Less",
    "QuantizeLinear",
    "Round",
    "Sign",
}
GROWING_PASSES = {"dequantize-weights", "inline-functions"}
FUSED_IDIOMS = ("Gelu", "LayerNormalization", "RMSNormalization")  # The ends of operators' names.


@dataclass
class Outcome:
    fired: Counter[str] = field(default_factory=Counter)
    stage: str | None = None  # What did not hold.
    detail: str = ""
    cured: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return f"{self.stage}: {generalize(self.detail)}"


def generalize(text: str) -> str:
    """The same for texts that differ only in names and numbers."""
    first_line = re.sub(r"\[ONNXRuntimeError\] : \d+ : |\S*/\S*", "", text.partition("\n")[0])
    return re.sub(r"[^ ]*[0-9][^ ]*", "#", first_line)[:200]


@cache
def session_options(optimize: bool) -> ort.SessionOptions:
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    if not optimize:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
    return options


def load(model: Path | bytes, optimize: bool = False) -> ort.InferenceSession:
    return ort.InferenceSession(model, session_options(optimize), ["CPUExecutionProvider"], enable_fallback=False)


def run(model: Path | bytes, runs: list[Feeds], optimize: bool = False) -> list[list[Array]]:
    session = load(model, optimize)
    return [session.run(None, feeds) for feeds in runs]


def check_fully(model: onnx.ModelProto) -> None:
    onnx.checker.check_model(model, full_check=True)


def save(case: Case, path: Path) -> None:
    """Short lists stay in the model file, where shape inference can read them."""
    model = case.stand_in or case.model
    if not case.has_data_file:
        path.write_bytes(model.SerializeToString())
        return
    stored = onnx.ModelProto()
    stored.CopyFrom(model)
    onnx.save(stored, path, save_as_external_data=True, location="weights.bin", size_threshold=200)


def target_flags(case: Case, path: Path) -> list[str]:
    if not case.profile:
        return []
    path.write_text(case.profile)
    return ["--target", str(path)]


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def applied(report: Report) -> Counter[str]:
    return Counter({entry["name"]: entry["applied"] for entry in report["passes"] if entry["applied"]})


def cures(report: Report) -> list[str]:
    """The faults that a replay or a further pass has cured."""
    declined = [remark for entry in report["passes"] for remark in entry["declined"]]
    found = [f"declined {r['rule']} {r['detail']}" for r in declined if r["detail"].startswith("after this rewrite")]
    return found + [warning for warning in report["warnings"] if warning.startswith("turned on")]


def is_documented_refusal(case: Case, report: Report) -> bool:
    if report["exit_status"] == 3 and ("--opset" in case.flags or "--input-shape" in case.edits):
        return bool(re.search(CANNOT_CONVERT, report["error"]))
    if report["exit_status"] == 3:  # No Clip can stand for a pair whose parameters are not fixed.
        return case.option("--qdq-clip") in ("all", "inputs") and "--qdq-clip" in report["error"]
    forbids_cure = "which is turned off" in (report.get("error") or "")
    return bool(report["exit_status"] == 2 and (case.may_refuse_pins or forbids_cure))


def check_growth(case: Case, rewritten: onnx.ModelProto) -> None:
    nodes = max(len(list(all_nodes(model))) for model in (case.model, rewritten))
    allowed = int(case.option("--fold-limit", str(DEFAULT_FOLD_LIMIT))) + BYTES_PER_NODE * nodes
    growth = rewritten.ByteSize() - case.model.ByteSize()
    assert growth <= allowed, f"by {growth} bytes, where {allowed} are allowed"


def strips_debug_info(flags: list[str]) -> bool:
    named = {name for word in flags for name in word.removeprefix("--").split(",")}
    return "strip-debug-info" in named or ("-O" in named and "no-strip-debug-info" not in named)


def check_metadata(case: Case, rewritten: onnx.ModelProto) -> None:
    assert rewritten.metadata_props == case.model.metadata_props, "the model's own has changed"
    if strips_debug_info(case.flags):
        assert LOCAL_PATH.encode() not in rewritten.SerializeToString(), "a stack trace is left"


def check_opset(case: Case, rewritten: onnx.ModelProto) -> None:
    imports = [entry for scope in (rewritten, *rewritten.functions) for entry in scope.opset_import]
    found, wanted = {entry.version for entry in imports if not entry.domain}, case.option("--opset")
    assert not wanted or found == {int(wanted)}, f"it is {found}"


def count_fused_idioms(model: Path | bytes) -> int:
    return sum(count for op, count in fused_op_counts(model).items() if op.endswith(FUSED_IDIOMS))


class CaseRun:
    """One case's way through the checks. `announce` hears of each stage, so that a crash can be placed."""

    def __init__(
        self,
        recipe: Recipe,
        passes: Passes,
        tool: Binary,
        announce: Callable[[str], None],
        optimizer_crashed: bool = False,
    ) -> None:
        self.recipe, self.passes, self.tool, self.announce = recipe, passes, tool, announce
        self.outcome = Outcome()
        self.optimizer_crashed = optimizer_crashed

    def judge(self, folder: Path) -> Outcome:
        paths = [folder / name / MODEL for name in ("original", "result", "again")]
        for path in paths:
            path.parent.mkdir()
        try:
            self.check_all(*paths)
        except Exception as error:  # The runtime's errors have no narrower base.
            self.outcome.detail = str(error).strip() or repr(error)
            if self.outcome.stage != GENERATOR and not succeeds(lambda: check_fully(self.case.model)):
                self.outcome.stage = REFUSED
        for path in paths:
            shutil.rmtree(path.parent)
        return self.outcome

    @contextmanager
    def stage(self, failure: str) -> Iterator[None]:
        """`failure` is what an error inside the block means."""
        self.outcome.stage = failure
        self.announce(failure)
        yield
        self.outcome.stage = None

    def check_all(self, original: Path, result: Path, again: Path) -> None:
        with self.stage(GENERATOR):
            self.case = case = make_case(self.recipe, self.passes)
            save(case, original)
            self.target = target_flags(case, original.parent.with_name(PROFILE))
        self.reference = case.model.SerializeToString() if case.stand_in else original
        with self.stage(REFUSED):
            self.wanted = run(self.reference, case.runs)
        with self.stage("the rewrite fails"):
            report = self.tool(original, result, *case.flags, *case.edits, *self.target)
            if is_documented_refusal(case, report):
                return
            assert report["exit_status"] < 2, f"exit {report['exit_status']}: {report['error']}"
        self.outcome.fired = applied(report)
        self.outcome.cured = sorted({generalize(text) for text in cures(report)})
        if case.profile:
            with self.stage("the target rejects more nodes"):
                self.check_rejections(original, report)
        rewritten = self.check_file(result)
        if case.stand_in or contents(result.parent) != contents(original.parent):
            self.check_behaviour(result, rewritten, report)
            self.check_second_run(result, again)

    def check_rejections(self, original: Path, report: Report) -> None:
        """Against the same pins without any pass."""
        flags = self.case.flags
        pins = [word for pair in pairwise(flags) if pair[0] in ("--dim", "--input-shape") for word in pair]
        untouched = [f"--no-{name}" for name in self.passes]
        baseline = self.tool(original, "--dry-run", "--skip-check", *pins, *untouched, *self.target)
        before, after = count_rejected(baseline), count_rejected(report)
        assert all(map(operator.le, after, before)), f"failing and in all\n{before} became {after}"
        if "webgpu" in self.case.profile and any(each["name"] == "order-uploads" for each in report["passes"]):
            assert has_race(baseline) or not has_race(report), "a race of uploads"

    def check_file(self, result: Path) -> onnx.ModelProto:
        with self.stage("the result is invalid"):
            rewritten = onnx.load(result)
            check_fully(rewritten)
        with self.stage("the metadata is wrong"):
            check_metadata(self.case, rewritten)
        with self.stage("the opset is wrong"):
            check_opset(self.case, rewritten)
        if GROWING_PASSES.isdisjoint(self.outcome.fired):
            with self.stage("the result grows"):
                check_growth(self.case, rewritten)
        return rewritten

    def check_behaviour(self, result: Path, rewritten: onnx.ModelProto, report: Report) -> None:
        with self.stage("the interface changes"):
            runs = self.bridge_interface(rewritten)
        with self.stage("the result does not run"):
            got = run(result, runs)
        with self.stage("the results differ"):
            self.compare_all(got, exact=report["fidelity"] == "exact")
        with self.stage("a stated shape is wrong"):
            self.check_stated_shapes(rewritten, got)
        self.check_default_session(result, runs)

    def check_second_run(self, result: Path, again: Path) -> None:
        with self.stage("a second run changes the result"):
            second = self.tool(result, again, *self.flags_for_second_run(), *self.target)
            assert second["exit_status"] < 2, f"exit {second['exit_status']}: {second['error']}"
            assert contents(result.parent) == contents(again.parent), f"by {', '.join(applied(second)) or 'no pass'}"

    def flags_for_second_run(self) -> list[str]:
        """A name that --dim has pinned is gone."""
        flags = self.case.flags
        return [word for word, before in zip(flags, ["", *flags], strict=False) if "--dim" not in (word, before)]

    def bridge_interface(self, rewritten: onnx.ModelProto) -> list[Feeds]:
        """Checks the interface, and returns the feeds in the types that the result takes."""
        before, after = interface(self.case.model), interface(rewritten)
        narrowed = set()
        if "--narrow-io" in self.case.flags:
            narrowed = {name for side in after for name, kind in side if kind == onnx.TensorProto.INT32}
            wide = (onnx.TensorProto.INT64, onnx.TensorProto.UINT64)
            narrowed &= {name for side in before for name, kind in side if kind in wide}
        retyped = dict.fromkeys(narrowed, onnx.TensorProto.INT32)
        if "--float16-io" in self.case.flags:
            retyped |= {name: kind for side in after for name, kind in side if kind == onnx.TensorProto.FLOAT16}
        expected = [[(name, retyped.get(name, kind)) for name, kind in side] for side in before]
        assert after == expected, f"names or types\n{before} became {after}"
        types = {name: onnx.helper.tensor_dtype_to_np_dtype(kind) for name, kind in retyped.items()}
        return [{k: v.astype(types.get(k, v.dtype)) for k, v in feeds.items()} for feeds in self.case.runs]

    def check_stated_shapes(self, rewritten: onnx.ModelProto, got: list[list[Array]]) -> None:
        for feeds, arrays in zip(self.case.runs, got, strict=True):
            values = {output.name: array for output, array in zip(self.case.outputs, arrays, strict=True)}
            wrong = wrong_claims(rewritten, values, bind_symbols(rewritten, feeds))
            assert not wrong, f"of an output\n{wrong}"

    def compare_all(self, got: list[list[Array]], exact: bool) -> None:
        for index, arrays in enumerate(got):
            for position, pair in enumerate(zip(self.wanted[index], arrays, strict=True)):
                self.compare(index, position, *pair, exact=exact)

    def compare(self, index: int, position: int, want: Array, got: Array, exact: bool) -> None:
        output = self.case.outputs[position]
        where = f"{output.name} in run {index}"
        if "float16" in self.outcome.fired and any(may_jump(node) for node in all_nodes(self.case.model)):
            assert want.shape == got.shape, f"{where} changed its shape"
        elif want.dtype.kind != "f":
            assert_identical(want, got.astype(want.dtype), f"integer {where}")
        elif exact and output.noise < HALF_NOISE and want.dtype != F16:
            assert_identical(want, got, where)
        else:
            assert want.shape == got.shape, f"{where} changed its shape"
            error, bound = (
                distance(want, got),
                rounding_bound(want.astype(F16) if is_half(want, output.noise) else want),
            )
            if error > bound:
                bound += JITTER_MARGIN * self.sensitivity(index, position, want)
            assert error <= bound, f"{where} is off by {error:.3g}, over the bound of {bound:.3g}"

    def sensitivity(self, index: int, position: int, want: Array) -> float:
        """How far an output of the original moves when each noisy value moves by one rounding error."""
        models = [make_case(self.recipe, self.passes, jitter).model for jitter in range(JITTERED_RUNS)]
        feeds = [self.case.runs[index]]
        return max(distance(want, run(model.SerializeToString(), feeds)[0][position]) for model in models)

    def check_original_by_default(self) -> None:
        self.compare_all(run(self.reference, self.case.runs, optimize=True), exact=False)

    def check_default_session(self, result: Path, runs: list[Feeds]) -> None:
        """The original is run only after a failure, or first where the optimizer is known to crash."""
        if self.optimizer_crashed:
            with self.stage(REFUSED):
                run(self.reference, self.case.runs, optimize=True)
        try:
            self.compare_by_default(result, runs)
        except Exception:
            if succeeds(self.check_original_by_default):
                raise
            self.outcome.stage = None

    def compare_by_default(self, result: Path, runs: list[Feeds]) -> None:
        with self.stage(DEFAULT_SESSION):
            got = run(result, runs, optimize=True)
        with self.stage(DEFAULT_RESULTS):
            self.compare_all(got, exact=False)
        if self.case.counts_fusions:
            with self.stage("an idiom is no longer fused"):
                before, after = count_fused_idioms(self.reference), count_fused_idioms(result)
                assert after >= before, f"{after} of {before} are left"


def succeeds(action: Callable[[], object]) -> bool:
    try:
        action()
    except Exception:
        return False
    return True


def may_jump(node: onnx.NodeProto) -> bool:
    floats = (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.FLOAT16)
    return node.op_type in JUMPS and not any(each.name == "to" and each.i in floats for each in node.attribute)


def is_half(array: Array, noise: float) -> bool:
    return noise >= HALF_NOISE and bool(np.abs(array).max(initial=0) < np.finfo(F16).max)


def distance(want: Array, got: Array) -> float:
    """The largest difference where `want` is finite. A NaN there is infinitely far."""
    finite = np.isfinite(want)
    differences = np.abs(want[finite].astype(float) - got[finite].astype(float))
    return float(np.nan_to_num(differences, nan=np.inf, posinf=np.inf).max(initial=0))
