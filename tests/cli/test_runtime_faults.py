"""Valid results that ONNX or ONNX Runtime would get wrong: the tool steers clear of them, or writes nothing."""

import json
import resource
import signal
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest

from tests.support.files import names_in, save
from tests.support.runtime import assert_identical, default_session, execute, loads_by_default, runtime_library
from tests.support.text_models import build_model, save_external

pytestmark = pytest.mark.both_runtimes

CONTRIB = '<ir_version: 10, opset_import: ["" : 19, "com.microsoft" : 1, "local" : 1]>'
LOCAL = '<domain: "local", opset_import: ["" : 19, "com.microsoft" : 1, "local" : 1]>'


@pytest.fixture
def rewrite(tool):
    def run(text, flags, *more):
        save(build_model(text), Path("in.onnx"))
        return json.loads(tool("in.onnx", "out.onnx", *flags.split(), *more, "--report", "-").stdout)

    return run


@pytest.fixture
def try_here(rewrite):
    """Rewrites with the test loads in the runtime that the test uses."""
    return lambda text, flags: rewrite(text, flags, "--ort-library", runtime_library())


def codes(report, kind="declined"):
    return {remark["code"] for entry in report["passes"] for remark in entry[kind]}


def assert_same_bits(feeds):
    assert_identical(execute("in.onnx", feeds), execute("out.onnx", feeds))


def random_floats(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def sliced(body, ir_version=5):
    return f"""<ir_version: {ir_version}, opset_import: ["" : 10, "local" : 1]>
      g (float[N,6] x, float[K] u, bool c) => (float[N,6] y) <int64[1] one = {{1}}, int64[1] end = {{9}}> {{
        a = Neg (x)  {body}  mean = ReduceMean <keepdims = 0> (part)  sum = Add (x, mean)  y = Neg (sum) }}"""


SLICE_FEEDS = {"x": random_floats(3, 6), "u": random_floats(1), "c": np.array(True)}
SLICING_BRANCH = "b () => (float[?,6] p) { start = Abs (one)  p = Slice (a, start, end) }"


@pytest.mark.parametrize(
    ("body", "flags"),
    [
        ("start = Abs (one)  part = Slice (a, start, end)", "-O"),
        ("start = Abs (one)  part = Slice (a, start, end)", "-O --infer-shapes"),
        ("start = Shape (u)  part = Slice (a, start, end)", "--input-shape u:1"),
        (f"part = If (c) <then_branch = {SLICING_BRANCH}, else_branch = {SLICING_BRANCH}>", "-O"),
    ],
)
def test_slice_of_opset_10_whose_parameters_come_to_light(tool, rewrite, body, flags):
    rewrite(sliced(body), flags)
    assert_same_bits(SLICE_FEEDS)
    tool("out.onnx", "again.onnx", *flags.split(), "--fail-if-changed")
    assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()


def test_slices_of_one_name_in_two_subgraphs_are_told_apart(rewrite):
    def branches(start):
        branch = f"b () => (float[?,6] p) {{ p = Slice (a, {start}, end) }}"
        return f"If (c) <then_branch = {branch}, else_branch = {branch}>"

    body = f"s = Cast <to = 7> (u)  t = Add (s, one)  first = {branches('s')}  part = {branches('t')}"
    rewrite(sliced(body), "--infer-shapes")
    ifs = [node for node in onnx.load("out.onnx").graph.node if node.op_type == "If"]
    assert len({node.attribute[0].g.output[0].type.tensor_type.shape.dim[0].dim_param for node in ifs} - {""}) == 2


def test_slice_of_opset_10_in_a_function(rewrite):
    text = sliced("start = Abs (one)  part = local.F (a, start, end)", ir_version=8)
    text += '<domain: "local", opset_import: ["" : 10]> F (v, s, e) => (r) { r = Slice (v, s, e) }'
    assert codes(rewrite(text, "-O")) == {"runtime-inference"}
    assert_same_bits(SLICE_FEEDS)
    pinned = text.replace("Abs (one)", "Shape (u)")
    assert "turned on" in rewrite(pinned, "--input-shape u:1")["warnings"][0]
    assert_same_bits(SLICE_FEEDS)
    assert rewrite(text, "-O --inline-functions")["warnings"] == []
    assert_same_bits(SLICE_FEEDS)


def scan(body):
    return f"""g (float[64,6] x) => (float s, float[64,6] y) <float k = {{0}}, float one = {{1}}> {{
      s, y = Scan (k, x) <num_scan_inputs = 1, body = b (float state, float[6] row) => (float next, float[6] out) {{
        next = Neg (state)  {body} }}> }}"""


@pytest.mark.parametrize(
    "copy", ["Dropout (row)", "Mul (row, one)", "Transpose (row)", "Concat <axis = 0> (row)", "Sum (row)"]
)
def test_sum_keeps_its_copy_of_a_scans_slice(rewrite, copy):
    body = f"c = {copy}  v = Flatten <axis = 0> (c)  m = ReduceMean <keepdims = 0> (v)  out = Add (row, m)"
    assert codes(rewrite(scan(body), "--simplify --sum-to-add")) == {"summation-order"}
    assert_same_bits({"x": random_floats(64, 6)})


@pytest.mark.parametrize(
    "body",
    [
        "c = Dropout (row)  out = Neg (c)",
        "c = Identity (row)  m = ReduceMean <keepdims = 0> (c)  out = Add (row, m)",
        "n = Neg (row)  c = Dropout (n)  m = ReduceMean <keepdims = 0> (c)  out = Add (row, m)",
    ],
)
def test_other_copies_in_a_scan_go(rewrite, body):
    report = rewrite(scan(body), "--simplify")
    assert (report["after"]["nodes"], codes(report)) == (report["before"]["nodes"] - 1, set())
    assert_same_bits({"x": random_floats(64, 6)})


def in_branch(kind, node):
    branch = f"b () => ({kind}[2] t) {{ t = {node} }}"
    return f"r = If (c) <then_branch = {branch}, else_branch = {branch}>"


def casts(body, function=""):
    text = f"{CONTRIB} g (float[2] x) => (bool[2] y) <bool c = {{1}}, int32 one = {{1}}> {{ {body} }}"
    return f"{text} {LOCAL} F (a) => (b) {{ {function} }}" if function else text


TRUNCATED, TO_BOOL = "i = Cast <to = 6> (x)", "y = Cast <to = 9>"
CASTS_THAT_MEET = {
    "past a no-op": casts(f"{TRUNCATED}  m = Mul (i, one)  {TO_BOOL} (m)"),
    "into a branch": casts(f"{TRUNCATED}  {in_branch('bool', 'Cast <to = 9> (i)')}  y = Not (r)"),
    "out of a branch": casts(f"{in_branch('int32', 'CastLike (x, one)')}  {TO_BOOL} (r)"),
    "without the other reader": casts(f"{TRUNCATED}  unread = Neg (i)  {TO_BOOL} (i)"),
    "without a reader of its shape": casts(f"{TRUNCATED}  s = Shape (i)  {TO_BOOL} (i)"),
    "from a longer chain": casts(f"{TRUNCATED}  w = Cast <to = 7> (i)  s = Cast <to = 5> (w)  {TO_BOOL} (s)"),
    "out of a function": casts(f"i = local.F (x)  m = Mul (i, one)  {TO_BOOL} (m)", "b = Cast <to = 6> (a)"),
}


@pytest.mark.parametrize("name", CASTS_THAT_MEET)
def test_truncation_before_a_cast_to_bool_is_not_skipped(tool, rewrite, name):
    assert rewrite(CASTS_THAT_MEET[name], "-O --infer-shapes")["warnings"] == []
    assert_same_bits({"x": np.array([0.5, 2], np.float32)})
    tool("out.onnx", "--dry-run", "-O", "--infer-shapes", "--fail-if-changed")


def test_cast_to_bool_of_a_functions_input_keeps_the_node_before_it(rewrite):
    text = casts(f"{TRUNCATED}  m = Mul (i, one)  y = local.F (m)", "b = Cast <to = 9> (a)")
    report = rewrite(text, "-O")
    assert (codes(report), report["warnings"]) == ({"runtime-optimizer"}, [])
    assert_same_bits({"x": np.array([0.5, 2], np.float32)})


def test_cast_that_the_runtime_skips_in_the_input_too(rewrite):
    feeds = {"x": np.array([0.5, 2], np.float32)}
    assert rewrite(casts(f"{TRUNCATED}  b = Cast <to = 9> (i)  y = Identity (b)"), "-O")["warnings"] == []
    assert_same_bits(feeds)
    one_more = casts(f"{TRUNCATED}  m = Mul (i, one)  s = Cast <to = 5> (m)  {TO_BOOL} (s)")
    assert "follows the specification" in rewrite(one_more, "-O")["warnings"][0]
    assert execute("out.onnx", feeds)[0].tolist() == [False, True]


def test_a_pair_of_other_types_does_not_pass_for_the_inputs(rewrite):
    text = """g (int32[2] x) => (bool[2] y) <double one = {1}> {
        i = Cast <to = 3> (x)  d = Cast <to = 11> (i)  m = Mul (d, one)  f = Cast <to = 1> (m)
        y = Cast <to = 9> (f) }"""
    rewrite(text, "--simplify")
    assert_same_bits({"x": np.array([256, 1], np.int32)})


def test_casts_that_would_meet_once_the_optimizer_unwraps_a_branch(rewrite):
    rewrite(
        casts(f"{TRUNCATED}  {in_branch('int32', 'Identity (i)')}  d = Cast <to = 11> (r)  {TO_BOOL} (d)"), "--simplify"
    )
    assert ort.InferenceSession("out.onnx").run(None, {"x": np.float32([0.5, 2])})[0].tolist() == [False, True]


def test_casts_that_lose_no_number_stay_together(rewrite):
    text = "g (int64[2] x) => (bool[2] y) { f = Cast <to = 1> (x)  i = Identity (f)  y = Cast <to = 9> (i) }"
    assert rewrite(text, "-O")["after"]["nodes"] == 2


FIXED_BRANCH = """g (float[N,40] x) => (float[N,40] y) <int64 zero = {0}, int64 one = {1}> {
    s = Shape (x)  n = Gather (s, zero)  c = Equal (n, one)
    y = If (c) <then_branch = a () => (float[N,40] p) <float[40] w = {$2*40}> { p = Mul (x, w) },
                else_branch = b () => (float[N,40] q) { q = Neg (x) }> }"""
FUSED_RESHAPES = """g (float[N,4] x, int64[1] axis) => (float[N,4] y) <int64[1] zero = {0}, int64[1] two = {2}> {
    s = Shape (x)  target = Slice (s, zero, two, axis)  r = Reshape (x, target)  y = Reshape (r, s) }"""
GATHERED_RANGE = """g (float[N,2] x) => (float[N,2] y, int64[N] i) <int64 zero = {0}, int64 one = {1},
    int64[1] flat = {-1}> {
    s = Shape (x)  n = Gather (s, zero)  r = Range (zero, n, one)  y = Gather (x, r)  i = Reshape (r, flat) }"""


@pytest.mark.parametrize(
    ("text", "flags"),
    [(FIXED_BRANCH, "--dim N=1"), (FUSED_RESHAPES, "--dim N=2"), (GATHERED_RANGE, "-O")],
    ids=["if", "reshape", "range"],
)
@pytest.mark.oldest_runtime
def test_failure_of_the_optimizer_is_cured(try_here, text, flags):
    try_here(text, flags)
    assert loads_by_default("out.onnx")


@pytest.mark.both_runtimes
def test_a_fixed_branch_is_unwrapped(rewrite):
    report = rewrite(FIXED_BRANCH, "--dim N=1")
    assert report["after"]["operators"] == {"Mul": 1}
    assert loads_by_default("out.onnx")


def test_pins_also_unwrap_a_branch_that_was_fixed_before(rewrite):
    text = FIXED_BRANCH.replace("Equal (n, one)", "Equal (one, one)")
    assert "If" not in rewrite(text, "--dim N=2")["after"]["operators"]


@pytest.mark.oldest_runtime
def test_a_pass_is_turned_on_to_cure_the_pins(try_here):
    assert "turned on fold-constants" in try_here(FUSED_RESHAPES, "--dim N=2")["warnings"][0]


@pytest.mark.parametrize("flags", ["", "-O", "--no-fold-constants"])
def test_pairs_in_a_fixed_branch_are_not_merged(rewrite, flags):
    pairs = """<float s = {0.25}, uint8 z = {128}, uint8 n = {0}> {
        q = QuantizeLinear (x, s, z)  d = DequantizeLinear (q, s, z)
        r = QuantizeLinear (d, s, n)  e = DequantizeLinear (r, s, n)  p = Neg (e) }"""
    rewrite(FIXED_BRANCH.replace("<float[40] w = {$2*40}> { p = Mul (x, w) }", pairs), f"--dim N=1 {flags}")
    feeds = {"x": random_floats(1, 40)}
    before, after = (ort.InferenceSession(name).run(None, feeds)[0] for name in ("in.onnx", "out.onnx"))
    assert before.tolist() == after.tolist()


def test_nor_are_they_where_the_input_decides_the_branch(rewrite):
    pairs = """<float s = {0.25}, uint8 z = {128}, uint8 n = {0}> {
        q = QuantizeLinear (x, s, z)  d = DequantizeLinear (q, s, z)
        r = QuantizeLinear (d, s, n)  p = DequantizeLinear (r, s, n) }"""
    text = FIXED_BRANCH.replace("<float[40] w = {$2*40}> { p = Mul (x, w) }", pairs).replace("[N,", "[1,")
    assert rewrite(text, "--infer-shapes")["after"]["operators"]["Max"] == 1


def clips(count, weight=""):
    """Dropping a Reshape brings an integer Relu and a Clip together. Dropping the Identity does no harm."""
    block = "a{0} = Relu (v{0})  r{0} = Reshape (a{0}, s)  c{0} = Clip (r{0}, lo, hi)  v{1} = Neg (c{0})"
    blocks = "  ".join(block.format(i, i + 1) for i in range(count))
    return f"""g (int32[4] x, float[1,2048] f {weight}) => (int32[4] y, float[1,?] z)
        <int32 lo = {{-1}}, int32 hi = {{6}}, int64[1] s = {{4}}> {{ v0 = Identity (x)  {blocks}
        y = Abs (v{count})  z = {"MatMul (f, w_large)" if weight else "Neg (f)"} }}"""


def declined(report):
    return [remark for entry in report["passes"] for remark in entry["declined"] if remark["code"] == "runtime-load"]


def test_only_the_guilty_patch_is_declined(tool, try_here):
    report = try_here(clips(1), "--simplify")
    assert [remark["node"] for remark in declined(report)] == ["r0"]
    assert "would not load in ONNX Runtime" in declined(report)[0]["detail"]
    assert "Identity" not in report["after"]["operators"]
    assert loads_by_default("out.onnx")
    tool("out.onnx", "--dry-run", "--simplify", "--fail-if-changed")


def test_patches_of_one_kind_are_declined_together(try_here):
    details = [remark["detail"] for remark in declined(try_here(clips(40), "--simplify"))]
    assert (len(details), sum(detail.startswith("after this rewrite") for detail in details)) == (40, 2)
    assert loads_by_default("out.onnx")


@pytest.mark.parametrize("store", [save, save_external])
def test_a_large_model_is_cured_without_a_copy_of_its_weights(tool, store):
    store(build_model(clips(1, ", float[2048,4096] w_large")), Path("in.onnx"))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    done = tool("in.onnx", "--dry-run", "--simplify", "--report", "-", preexec_fn=limit_files)
    assert [remark["node"] for remark in declined(json.loads(done.stdout))] == ["r0"]


def behind_chain(length, start="", end="v0 = Neg (last)"):
    chain = "  ".join(f"u{i + 1} = Add (u{i}, x)" for i in range(length))
    return clips(1).replace("v0 = Identity (x)", f"{start}  u0 = Neg (x)  {chain}  last = Abs (u{length})  {end}")


@pytest.mark.parametrize("length", [8100, 50000])
def test_a_long_graph_is_cured_in_parts(rewrite, length):
    report = rewrite(behind_chain(length), "--simplify")
    assert ([remark["node"] for remark in declined(report)], report["warnings"]) == (["r0"], [])


def test_a_part_gets_what_its_subgraphs_read_from_far_back(rewrite):
    start = "k = Constant <value = int32[1] {3}> ()  far = Mul (x, x)  top = ReduceMax (x)  c = Greater (top, lo)"
    branches = "then_branch = a () => (int32[4] p) { p = Add (far, k) }, else_branch = b () => (int32[4] q) {"
    report = rewrite(behind_chain(8100, start, f"v0 = If (c) <{branches} q = Sub (last, hi) }}>"), "--simplify")
    assert ([remark["node"] for remark in declined(report)], report["warnings"]) == (["r0"], [])


def test_neighbours_meet_in_a_part_however_far_apart_they_stand(rewrite):
    text = behind_chain(8100, "a0 = Relu (x)").replace("a0 = Relu (v0)", "").replace("Abs (v1)", "Add (v0, v1)")
    assert [remark["node"] for remark in declined(rewrite(text, "--simplify"))] == ["r0"]


def test_a_part_takes_a_sequence_from_far_back(rewrite):
    grown = "  ".join(f"q{i + 1} = SequenceInsert (q{i}, x)" for i in range(20))
    end = "all = SequenceInsert (q20, last)  n = SequenceLength (all)  k = Cast <to = 6> (n)  v0 = Add (k, x)"
    report = rewrite(behind_chain(8100, f"q0 = SequenceConstruct (x)  {grown}", end), "--simplify")
    assert ([remark["node"] for remark in declined(report)], report["warnings"]) == (["r0"], [])


@pytest.mark.parametrize(("size", "is_cut_short"), [(2, False), (1, True)], ids=["weights", "single-numbers"])
def test_a_long_graph_that_never_repeats_is_loaded_in_part(rewrite, size, is_cut_short):
    constants = ", ".join(f"float[{size}] k{i} = {{${i}*{size}}}" for i in range(22000))
    chain = "  ".join(f"a{i} = Max (v{i}, k{i})  v{i + 1} = Sin (a{i})" for i in range(22000))
    text = f"g (float[2] v0) => (float[2] y) <{constants}> {{ {chain}  last = Identity (v22000)  y = Neg (last) }}"
    assert ["only a part" in warning for warning in rewrite(text, "--simplify")["warnings"]] == [True] * is_cut_short


def test_pairs_of_different_scales_are_kept_from_merging(rewrite):
    text = """g (float[9] x) => (float[9] y) <float fine = {0.013}, float coarse = {0.1}, uint8 z = {133}> {
        q = QuantizeLinear (x, fine, z)  d = DequantizeLinear (q, fine, z)  unread = Neg (d)
        r = QuantizeLinear (d, coarse, z)  y = DequantizeLinear (r, coarse, z) }"""
    assert rewrite(text, "--simplify")["after"]["operators"]["Max"] == 1
    feeds = {"x": random_floats(9)}
    assert_identical(execute("in.onnx", feeds), default_session("out.onnx").run(None, feeds))


def test_integer_reciprocal_stays_apart_from_its_product(rewrite):
    text = """g (int32[2] x, int32[2] w) => (int32[2] y) <int32 one = {1}> {
        a = Div (one, x)  unread = Neg (a)  y = Mul (a, w) }"""
    assert codes(rewrite(text, "--simplify --skip-check")) == {"runtime-optimizer"}


@pytest.mark.oldest_runtime
def test_no_warning_of_a_failure_that_the_input_has_too(try_here):
    assert try_here(FIXED_BRANCH.replace("[N,", "[1,"), "--infer-shapes")["warnings"] == []
    assert not loads_by_default("in.onnx")


def test_a_test_load_needs_no_runtime(rewrite):
    text = FIXED_BRANCH.replace("q = Neg (x)", "q = Sum (x, x)")
    assert "trial" in rewrite(text, "--sum-to-add")["timings"]
    report = rewrite(text, "--sum-to-add --ort-library missing.so")
    assert "trial" not in report["timings"]
    assert "missing.so" in report["warnings"][0]


def test_a_test_load_needs_no_temporary_folder(rewrite, monkeypatch):
    monkeypatch.setenv("TMPDIR", "missing")
    assert "was left out" in rewrite(FIXED_BRANCH, "--dim N=1 --dry-run")["warnings"][0]


def test_the_optimizer_is_not_asked_for_a_huge_constant(rewrite):
    text = FIXED_BRANCH.replace("q = Neg (x)", "h = ConstantOfShape (big)  m = ReduceMax (h)  q = Add (x, m)")
    assert rewrite(text.replace("<int64 zero", "<int64[1] big = {99000000}, int64 zero"), "--dim N=1")["warnings"] == []


# The optimizer folds a division by zero in the branch that never runs.
DIVIDING_BRANCH = """g (float[N] x, bool c) => (int64 y) <int64 zero = {0}, int64 one = {1}> {
    y = If (c) <then_branch = a () => (int64 p) { p = Neg (one) }, else_branch = b () => (int64 q) {
      s = Shape (x)  n = Gather (s, zero)  m = Sub (n, one)  q = Div (one, m) }> }"""


@pytest.mark.parametrize("on_sigchld", [signal.SIG_DFL, signal.SIG_IGN])
def test_nothing_is_written_without_a_cure(tool, here, on_sigchld):
    """The oldest runtime crashes here, and the newest throws."""
    source = save(build_model(DIVIDING_BRANCH), Path("in.onnx"))
    command = source, "out.onnx", "--dim=N=1", "--ort-library", runtime_library()
    done = tool(*command, status=2, preexec_fn=lambda: signal.signal(signal.SIGCHLD, on_sigchld))
    assert "would not load in ONNX Runtime" in done.stderr
    assert names_in(here) == ["in.onnx"]
    tool(*command, "--skip-check")


def test_the_default_run_is_spared_the_test_load(rewrite):
    assert "trial" not in rewrite(FIXED_BRANCH.replace("[N,", "[1,"), "")["timings"]


def test_dequantized_value_that_a_function_reads_in_a_subgraph(rewrite):
    text = f"""{CONTRIB} g (float[3] x, bool c) => (float[3] y) <float s = {{0.25}}, uint8 z = {{3}}> {{
          q = QuantizeLinear (x, s, z)  d = DequantizeLinear (q, s, z)  y = local.F (c, d) }}
        {LOCAL} F (c, v) => (r) {{ r = If (c) <then_branch = a () => (float[3] p) {{ p = Neg (v) }},
                                              else_branch = b () => (float[3] t) {{ t = Abs (v) }}> }}"""
    report = rewrite(text, "--wrap-qdq-rank")
    assert (report["after"]["operators"]["Squeeze"], report["warnings"]) == (1, [])
    assert loads_by_default("out.onnx")


def test_function_that_onnx_can_no_longer_type(rewrite):
    text = f"""{CONTRIB} g (float[3] x) => (float[3] y) {{ y = local.Outer (x) }}
        {LOCAL} Inner (v) => (r) {{
          s = Constant <value_float = 0.25> ()  z = Constant <value = int16 {{0}}> ()
          g = com.microsoft.Gelu (v)  q = QuantizeLinear (g, s)  r = DequantizeLinear (q, s) }}
        {LOCAL} Outer (v) => (r) {{ i = local.Inner (v)  r = Neg (i) }}"""
    flags = "--qdq-types all --qdq-clip none"
    assert "full-check" in codes(rewrite(text, flags))
    onnx.checker.check_model("out.onnx", full_check=True)
    assert "full-check" not in codes(rewrite(text, flags + " --inline-functions"))
    onnx.checker.check_model("out.onnx", full_check=True)


@pytest.mark.oldest_runtime
def test_crash_of_the_runtime_is_explained_and_leaves_nothing(tool, here):
    text = "g (int32[4] x) => (int32[4] y) { zero = Sub (x, x)  y = Div (x, zero) }"
    flags = "--verify", "--ort-library", runtime_library()
    done = tool(save(build_model(text), Path("in.onnx")), "out.onnx", *flags, status=3)
    assert "ONNX Runtime crashes in an integer division" in done.stderr
    assert names_in(here) == ["in.onnx"]


def test_narrowing_lets_simplify_see_more_in_the_same_run(tool, rewrite):
    text = """g (float[W,H] x) => (int64 y) <uint64 one = {1}, uint64 large = {2147483648}> {
        s = Shape (x)  u = Cast <to = 13> (s)  m = Mod (u, one)  i = Cast <to = 7> (m)
        v = Cast <to = 13> (i)  r = Mod (v, large)  j = Cast <to = 7> (r)  y = ReduceSum <keepdims = 0> (j) }"""
    rewrite(text, "--simplify --narrow-int64")
    tool("out.onnx", "--dry-run", "--simplify", "--narrow-int64", "--fail-if-changed")
    assert_same_bits({"x": random_floats(2, 3)})


def test_float8e8m0_keeps_its_type_through_the_runtime(rewrite):
    """The runtime numbers this type otherwise than ONNX does."""
    text = """<ir_version: 13, opset_import: ["" : 25]>
        g (float[2] x) => (float8e8m0[2] y, float[2] z) <float[2] k = {0.5, 4}, float8e8m0[2] e = {126, 129}> {
          y = Cast <to = 24> (k)  f = Cast <to = 1> (e)  z = Add (x, f) }"""
    assert "Cast" not in rewrite(text, "-O")["after"]["operators"]
    graph = onnx.load("out.onnx").graph
    tensors = [*graph.initializer, *(node.attribute[0].t for node in graph.node if node.op_type == "Constant")]
    found = {tensor.data_type: onnx.numpy_helper.to_array(tensor).astype(float).tolist() for tensor in tensors}
    assert found == {onnx.TensorProto.FLOAT8E8M0: [0.5, 4], onnx.TensorProto.FLOAT: [0.5, 4]}


def test_pairs_that_leave_a_branch_are_kept_from_merging(rewrite):
    text = """g (float[9,W] x) => (float[9,W] y)
        <float fine = {0.013}, float coarse = {0.1}, uint8 z = {133}, int64 first = {0}, int64 nine = {9}> {
        s = Shape (x)  n = Gather (s, first)  c = Equal (n, nine)
        y = If (c) <then_branch = a () => (float[9,W] t) {
                        q = QuantizeLinear (x, fine, z)  d = DequantizeLinear (q, fine, z)
                        r = QuantizeLinear (d, coarse, z)  t = DequantizeLinear (r, coarse, z) },
                    else_branch = b () => (float[9,W] e) { e = Neg (x) }> }"""
    rewrite(text, "-O")
    feeds = {"x": random_floats(9).reshape(9, 1)}
    assert_identical(execute("in.onnx", feeds), default_session("out.onnx").run(None, feeds))
