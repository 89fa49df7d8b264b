"""Valid results that ONNX or ONNX Runtime would get wrong: the tool steers clear of them, or says so."""

import json
import signal
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest

from tests.support.files import names_in, save
from tests.support.runtime import assert_identical, execute, loads_by_default, runtime_library
from tests.support.text_models import build_model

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
    """Rewrites with the trial loads in the runtime that the test uses."""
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
    assert "Add --inline-functions" in rewrite(text, "-O")["warnings"][0]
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


def test_cast_to_bool_of_a_functions_input_gets_a_warning(rewrite):
    text = casts(f"{TRUNCATED}  m = Mul (i, one)  y = local.F (m)", "b = Cast <to = 9> (a)")
    (warning,) = rewrite(text, "-O")["warnings"]
    assert "may skip the Cast" in warning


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
def test_failure_of_the_optimizer_gets_a_warning(try_here, text, flags):
    (warning,) = try_here(text, flags)["warnings"]
    assert "optimizer fails on the result" in warning
    assert (loads_by_default("in.onnx"), loads_by_default("out.onnx")) == (True, False)


@pytest.mark.oldest_runtime
def test_the_way_out_of_a_fixed_branch_works(try_here):
    assert "Add --fold-constants" in try_here(FIXED_BRANCH, "--dim N=1")["warnings"][0]
    assert try_here(FIXED_BRANCH, "--dim N=1 --fold-constants")["warnings"] == []
    assert loads_by_default("out.onnx")


@pytest.mark.oldest_runtime
def test_no_warning_of_a_failure_that_the_input_has_too(try_here):
    assert try_here(FIXED_BRANCH.replace("[N,", "[1,"), "--infer-shapes")["warnings"] == []
    assert not loads_by_default("in.onnx")


def test_a_trial_that_only_warns_needs_no_runtime(rewrite):
    text = FIXED_BRANCH.replace("q = Neg (x)", "q = Sum (x, x)")
    assert "trial" in rewrite(text, "--sum-to-add")["timings"]
    assert "trial" not in rewrite(text, "--sum-to-add --ort-library missing.so")["timings"]


def test_a_trial_needs_no_temporary_folder(rewrite, monkeypatch):
    monkeypatch.setenv("TMPDIR", "missing")
    assert "was not tried" in rewrite(FIXED_BRANCH, "--dim N=1 --dry-run")["warnings"][0]


def test_the_optimizer_is_not_asked_for_a_huge_constant(rewrite):
    text = FIXED_BRANCH.replace("q = Neg (x)", "h = ConstantOfShape (big)  m = ReduceMax (h)  q = Add (x, m)")
    assert rewrite(text.replace("<int64 zero", "<int64[1] big = {99000000}, int64 zero"), "--dim N=1")["warnings"] == []


# The optimizer folds a division by zero in the branch that never runs.
DIVIDING_BRANCH = """g (float[N] x, bool c) => (int64 y) <int64 zero = {0}, int64 one = {1}> {
    y = If (c) <then_branch = a () => (int64 p) { p = Neg (one) }, else_branch = b () => (int64 q) {
      s = Shape (x)  n = Gather (s, zero)  m = Sub (n, one)  q = Div (one, m) }> }"""


def test_division_by_zero_in_the_optimizer_gets_a_warning(try_here):
    (warning,) = try_here(DIVIDING_BRANCH, "--dim N=1")["warnings"]
    assert "optimizer fails on the result and not on the input" in warning


@pytest.mark.parametrize("on_sigchld", [signal.SIG_DFL, signal.SIG_IGN])
@pytest.mark.oldest_runtime
def test_crash_of_the_optimizer_costs_only_a_warning(tool, here, on_sigchld):
    source = save(build_model(DIVIDING_BRANCH), Path("in.onnx"))
    flags = "--dim=N=1", "--ort-library", runtime_library()
    done = tool(source, "out.onnx", *flags, preexec_fn=lambda: signal.signal(signal.SIGCHLD, on_sigchld))
    assert "not on the input: it crashes" in done.stderr
    assert names_in(here) == ["in.onnx", "out.onnx"]


def test_the_default_run_is_spared_the_trial(rewrite):
    assert "trial" not in rewrite(FIXED_BRANCH.replace("[N,", "[1,"), "")["timings"]


def test_dequantized_value_that_a_function_reads_in_a_subgraph(rewrite):
    text = f"""{CONTRIB} g (float[3] x, bool c) => (float[3] y) <float s = {{0.25}}, uint8 z = {{3}}> {{
          q = QuantizeLinear (x, s, z)  d = DequantizeLinear (q, s, z)  y = local.F (c, d) }}
        {LOCAL} F (c, v) => (r) {{ r = If (c) <then_branch = a () => (float[3] p) {{ p = Neg (v) }},
                                              else_branch = b () => (float[3] t) {{ t = Abs (v) }}> }}"""
    report = rewrite(text, "--wrap-qdq-rank")
    assert codes(report, "caveats") == {"runtime-optimizer"}
    assert "optimizer fails on the result" in report["warnings"][0]


def test_function_that_onnx_can_no_longer_type(rewrite):
    text = f"""{CONTRIB} g (float[3] x) => (float[3] y) {{ y = local.Outer (x) }}
        {LOCAL} Inner (v) => (r) {{
          s = Constant <value_float = 0.25> ()  z = Constant <value = int16 {{0}}> ()
          g = com.microsoft.Gelu (v)  q = QuantizeLinear (g, s)  r = DequantizeLinear (q, s) }}
        {LOCAL} Outer (v) => (r) {{ i = local.Inner (v)  r = Neg (i) }}"""
    flags = "--qdq-types all --qdq-clip none"
    assert "full check fails on the result" in rewrite(text, flags)["warnings"][-1]
    onnx.checker.check_model("in.onnx", full_check=True)
    with pytest.raises(onnx.shape_inference.InferenceError):
        onnx.checker.check_model("out.onnx", full_check=True)
    assert "full check" not in str(rewrite(text, flags + " --inline-functions")["warnings"])
    onnx.checker.check_model("out.onnx", full_check=True)


@pytest.mark.oldest_runtime
def test_crash_of_the_runtime_is_explained_and_leaves_nothing(tool, here):
    text = "g (int32[4] x) => (int32[4] y) { zero = Sub (x, x)  y = Div (x, zero) }"
    flags = "--verify", "--ort-library", runtime_library()
    done = tool(save(build_model(text), Path("in.onnx")), "out.onnx", *flags, status=-signal.SIGFPE)
    assert "ONNX Runtime crashed in an integer division" in done.stderr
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
