"""What the pass reports, --narrow-io, and declared ranges in a verification."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

from tests.support.files import save
from tests.support.graphs import interface, op_counts
from tests.support.promises import assert_settled
from tests.support.runtime import assert_identical, execute
from tests.support.text_models import build_model, save_external
from tests.support.tool import ROOT

DECLARED = "--assume-range=x:0,9"
EMBEDDING = "g (int64[N] x, float[10,4] w_table) => (float[N,4] y) { y = Gather (w_table, x) }"
DOUBLED = "g (int64[N] x, int64[N] z) => (int64[N] y, int64[N] far) { y = Add (x, x)  far = Neg (z) }"
CALL = """<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
    g (int64[3] x) => (int64[3] y) { y = local.Twice (x) }
    <domain: "local", opset_import: ["" : 17]> Twice (a) => (b) { b = Add (a, a) }"""
REASONS = [
    ("unknown-range", "--assume-range z:MIN,MAX", DOUBLED),
    ("too-large", "[0, 9000000000]", "g (int64[3] x) => (int64[3] y) <int64 k = {1000000000}> { y = Mul (x, k) }"),
    ("schema", "Reshape's 'shape'", "g (int64[2] x, float[N] f) => (float[A,B] y) { y = Reshape (f, x) }"),
    ("no-kernel", "Trilu", "g (int64[3,3] x) => (int64[3,3] y) { y = Trilu (x) }"),
    ("only-adds-casts", "--narrow-io", EMBEDDING),
    ("unsupported-operator", "int32", "g (int64[3] x) => (int64[1] y) { y = ReduceLogSum (x) }"),
    ("function-call", "--inline-functions", CALL),
    (
        "control-flow",
        "subgraphs",
        """g (int64[3] x, bool c) => (int64[3] y) { y = If (c) <
            then_branch = t () => (int64[3] a) { a = Neg (x) },
            else_branch = e () => (int64[3] b) { b = Abs (x) }> }""",
    ),
]


@pytest.mark.parametrize(("code", "words", "text"), REASONS, ids=[row[0] for row in REASONS])
def test_what_stays_has_a_documented_reason(narrow, code, words, text):
    (entry,) = narrow(build_model(text), DECLARED)["pass"]["declined"]
    assert entry["code"] == code
    assert words in entry["detail"]
    assert f"`{code}`" in (ROOT / "docs" / "passes" / "narrow-int64.md").read_text()


def test_only_the_assumptions_that_were_used_are_named(tool, narrow, tmp_path):
    flags = [DECLARED, "--assume-range=z:0,5000000000"]
    assert narrow(build_model(DOUBLED), *flags)["assumptions"] == [{"input": "x", "min": 0, "max": 9}]
    assert "x lies in [0, 9]" in tool(tmp_path / "in.onnx", "--dry-run", *flags).stdout


@pytest.mark.parametrize(
    ("ranges", "words"),
    [
        (["nope:0,1"], "Its inputs are: x, f, d"),
        (["f:0,1"], "is float"),
        (["x:-1,1"], "[0, 255]"),
        (["x:0,1", "x:0,2"], "twice"),
        (["d:0,1"], "default"),
    ],
)
def test_a_range_that_contradicts_the_model_is_a_usage_error(tool, tmp_path, ranges, words):
    text = "g (uint8[3] x, float[3] f, int64 d) => (float[3] y) <int64 d = {5}> { y = Neg (f) }"
    source = save(build_model(text), tmp_path / "in.onnx")
    flags = [f"--assume-range={entry}" for entry in ranges]
    assert words in tool(source, "--dry-run", *flags, status=2).stderr
    assert words in tool("verify", source, source, *flags, status=2).stderr


def test_an_embedding_ends_without_a_cast(tool, narrow, tmp_path):
    report = narrow(build_model(EMBEDDING), DECLARED, "--narrow-io", "--verify")
    result = onnx.load(tmp_path / "out.onnx")
    assert (op_counts(result)["nodes"], interface(result)[0]) == (1, [("x", TensorProto.INT32)])
    assert (report["pass"]["declined"], report["verification"]["bridged"]) == ([], ["x"])
    assert_settled(tool, tmp_path / "out.onnx", [DECLARED, "--narrow-io"])


def test_only_what_fits_leaves_the_interface(tool, narrow, tmp_path):
    report = narrow(build_model(DOUBLED), DECLARED, "--narrow-io", "--verify")
    assert (report["narrowed_inputs"], report["narrowed_outputs"]) == (["x"], ["y"])
    assert [entry["node"] for entry in report["pass"]["declined"] if entry["op"] != "Neg"] == ["z", "far"]
    assert op_counts(onnx.load(tmp_path / "out.onnx"))["Cast"] == 0
    assert "x, y" in tool("verify", tmp_path / "in.onnx", tmp_path / "out.onnx", DECLARED).stdout


def test_an_output_that_only_another_pass_proves_is_narrowed_in_the_same_run(tool, narrow, tmp_path):
    flags = [DECLARED, "--narrow-io", "--inline-functions", "--infer-shapes"]
    assert narrow(build_model(CALL), *flags, "--verify", "--full-check")["narrowed_outputs"] == ["y"]
    assert op_counts(onnx.load(tmp_path / "out.onnx"))["nodes"] == 1
    assert_settled(tool, tmp_path / "out.onnx", flags)


def test_an_input_that_is_an_output_and_one_with_a_default(narrow):
    text = "g (int64[3] x, int64 d) => (int64[3] x, int64[3] y) <int64 d = {5}> { y = Add (x, d) }"
    report = narrow(build_model(text), DECLARED, "--assume-range=d:0,5", "--narrow-io", "--verify", "--full-check")
    assert (report["narrowed_inputs"], report["narrowed_outputs"]) == (["x"], ["x", "y"])
    assert [entry["code"] for entry in report["pass"]["declined"]] == ["stored-value"]


def test_verification_reaches_the_ends_of_a_declared_range(tool, narrow, tmp_path):
    narrow(build_model(DOUBLED), DECLARED)
    pair = ["verify", tmp_path / "in.onnx", tmp_path / "out.onnx"]
    tool(*pair, f"--assume-range=x:0,{2**30 - 1}")
    tool(*pair, f"--assume-range=x:0,{2**30}", status=1)


def test_a_value_beyond_int32_does_not_cross_the_bridge(tool, narrow, tmp_path):
    narrow(build_model(DOUBLED), DECLARED, "--narrow-io")
    np.save(tmp_path / "x.npy", np.array([2**40]))
    pair = ["verify", tmp_path / "in.onnx", tmp_path / "out.onnx", "--test-data", tmp_path / "x.npy"]
    assert "'x' is int32" in json.loads(tool(*pair, "--report", "-", status=1).stdout)["verification"]["reason"]
    assert "--assume-range" in tool(*pair, DECLARED, status=2).stderr


def test_a_declared_divisor_is_never_zero(narrow):
    model = build_model("g (int64[50] x) => (int64[50] y) <int64 k = {99}> { y = Div (k, x) }")
    assert narrow(model, "--assume-range=x:-3,0", "--verify")["verification"]["status"] == "passed"


@pytest.mark.parametrize(("last", "left"), [(2**31 - 1, 0), (2**31, 1)])
def test_a_large_external_table_is_read_to_its_end(tool, tmp_path, last, left):
    model = build_model("g (int32[N] x) => (float[N] y) { t = Gather (table, x)  y = Cast <to = 1> (t) }")
    model.graph.initializer.append(numpy_helper.from_array(np.append(np.arange(-50_000, 50_000), last), "table"))
    save_external(model, tmp_path / "in.onnx")
    tool(tmp_path / "in.onnx", tmp_path / "out.onnx", "--narrow-int64")
    stored = [tensor.data_type for tensor in onnx.load(tmp_path / "out.onnx").graph.initializer]
    assert stored.count(TensorProto.INT64) == left
    feeds = {"x": np.arange(100_001, dtype=np.int32)}
    assert_identical(execute(tmp_path / "in.onnx", feeds), execute(tmp_path / "out.onnx", feeds))


def test_a_long_chain_is_one_region(narrow):
    steps = " ".join(f"v{i + 1} = Neg (v{i})" for i in range(10_000))
    model = build_model(f"g (int64[3] v0) => (int64[3] v10000) {{ {steps} }}")
    assert narrow(model, "--assume-range=v0:0,9")["pass"]["applied"] == 1
