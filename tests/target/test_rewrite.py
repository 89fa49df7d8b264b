"""--target on a rewrite."""

import json

import onnx
import pytest

from tests.support.graphs import widest
from tests.support.tool import ROOT

SPLIT = "g (float[16] x) => (float[16] y) { $p*16 = Split (x)  c = Concat <axis = 0> ($p*-16)  y = Sum (c, x) }"


def split_of(count, size):
    outputs = ", ".join(f"float[{size}] y{i}" for i in range(count))
    return f"g (float[{count * size}] x) => ({outputs}) {{ $y*{count} = Split (x) }}"


def test_target_fixes_what_it_can(rewrite):
    report = rewrite(SPLIT, "--target", "webgpu", "--fail-on-fallback", "--verify")
    assert (report["target"]["verdict"], report["fidelity"]) == ("runs", "exact")
    assert report["verification"]["bit_identical"]


def test_no_target_is_null(tool, rewrite, save):
    assert rewrite(SPLIT)["target"] is None
    assert json.loads(tool("check", save(SPLIT), "--report", "-").stdout)["target"] is None


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        (["--max-outputs", "16", "--no-lower"], "fails"),
        (["--no-split-tree", "--no-split-to-slice"], "fails"),
        (["--no-split-tree"], "runs"),
        (["--no-sum-to-add"], "falls-back"),
        (["--only", "split-tree"], "falls-back"),
    ],
)
def test_flags_beat_the_target(rewrite, tmp_path, flags, verdict, is_first):
    both = [*flags, "--target", "webgpu"] if is_first else ["--target", "webgpu", *flags]
    assert rewrite(SPLIT, *both, status=int(verdict == "fails"))["target"]["verdict"] == verdict
    onnx.checker.check_model(tmp_path / "out.onnx")


def test_flag_beats_the_targets_option(rewrite, profile, tmp_path):
    path = profile("format = 1\noptions.max-outputs = 2")
    for flags, width in (([], 2), (["--max-outputs", "4"], 4)):
        rewrite(SPLIT, *flags, "--target", path)
        assert widest(onnx.load(tmp_path / "out.onnx"), ["Split"], "output") == width


@pytest.mark.parametrize(
    ("count", "size", "width"),
    [(6, 6_000_000, 6), (6, 12_000_000, 5), (36, 2_000_000, 5), (8, 12_000_000, 4), (32, 1000, 6)],
)
def test_tree_narrows_for_large_tensors(tool, rewrite, tmp_path, count, size, width):
    assert rewrite(split_of(count, size), "--target", "webgpu")["target"]["verdict"] == "runs"
    output = tmp_path / "out.onnx"
    assert widest(onnx.load(output), ["Split"], "output") == width
    tool(output, "--dry-run", "--target", "webgpu", "--fail-if-changed")


def test_tensor_that_no_tree_helps_is_written_and_fails(rewrite, tmp_path):
    report = rewrite(split_of(8, 30_000_000), "--target", "webgpu", status=1)
    assert report["target"]["findings"][0]["code"] == "bindings"
    assert (tmp_path / "out.onnx").exists()


def test_functions_stay_in_the_output_though_the_check_inlines_them(rewrite, tmp_path):
    text = """<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
        g (int64[2] x) => (int64[2] y) { y = local.F (x) }
        <domain: "local", opset_import: ["" : 17]> F (a) => (b) { b = Mul (a, a) }"""
    assert rewrite(text, "--target", "webgpu")["target"]["findings"][0]["code"] == "element-type"
    assert len(onnx.load(tmp_path / "out.onnx").functions) == 1


def test_conv_gets_its_kernel_shape(check, rewrite, tmp_path):
    text = "g (float[1, 2, 5, 5] x, float[4, 2, 3, 1] w_k) => (float[1, 4, 3, 5] y) { y = Conv (x, w_k) }"
    assert [each["fix"] for each in check(text, "webgpu", status=1)["findings"]] == ["--target webgpu"]
    assert rewrite(text, "--target", "webgpu")["target"]["findings"] == []
    (attribute,) = onnx.load(tmp_path / "out.onnx").graph.node[0].attribute
    assert (attribute.name, attribute.ints) == ("kernel_shape", [3, 1])


@pytest.mark.parametrize(
    ("text", "fix", "flags"),
    [
        ("g (float[1, 2, 5] x, float[2, 2, K] k) => (float[1, 2, ?] y) { y = Conv (x, k) }", "--dim K=N", "--dim K=3"),
        (
            """<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
            g (float[1, 2, 5] x, float[2, 2, 3] w_k) => (float[1, 2, 3] y) { y = local.F (x, w_k) }
            <domain: "local", opset_import: ["" : 17]> F (a, k) => (b) { b = Conv (a, k) }""",
            "--inline-functions",
            "--inline-functions",
        ),
        (
            "g (int64[4] x) => (int64[4] y) { y = Add (x, x) }",
            "--narrow-io --assume-range x:MIN,MAX",
            "--narrow-io --assume-range x:0,9",
        ),
    ],
)
def test_fix_that_is_named_fixes(rewrite, text, fix, flags):
    target = ("--target", "webgpu", "--fail-on-fallback")
    assert [each["fix"] for each in rewrite(text, *target, status=1)["target"]["findings"]] == [fix]
    assert rewrite(text, *target, *flags.split())["target"]["findings"] == []


def test_sample_model_needs_only_the_target(tool):
    done = tool(ROOT / "models/wide_split_decoder.onnx", "--dry-run", "--target", "webgpu", "--report", "-")
    assert json.loads(done.stdout)["target"]["verdict"] == "runs"


def test_profile_assumes_several_ranges(rewrite, profile):
    path = profile('format = 1\noptions.assume-range = ["a:0,9", "b:-5,5"]')
    report = rewrite("g (int64[4] a, int64[4] b) => (int64[4] y) { y = Add (a, b) }", "--target", path, "--narrow-io")
    assert report["narrowed_inputs"] == ["a", "b"]


def test_a_function_gains_no_nodes_whose_rank_is_unknown(rewrite, profile):
    text = """<ir_version: 10, opset_import: ["" : 18, "local" : 1]>
        g (float[2] s) => (float[2,2] y) { y = local.F (s) }
        <domain: "local", opset_import: ["" : 18]>
        F (s) => (y) { k = Constant <value = int8[2,2] {1, 2, 3, 4}> ()  y = DequantizeLinear (k, s) }"""
    report = rewrite(text, "--target", profile("format = 1\nlimits.max-rank = 3"), "--wrap-qdq-rank")
    assert report["target"]["verdict"] == "runs"


def test_the_rank_of_a_joined_sequence_is_judged(check, profile):
    text = """g (float[2,2] x) => (float[8] y) <int64[1] flat = {-1}> {
        s = SequenceConstruct (x, x)  c = ConcatFromSequence <axis = 0, new_axis = 1> (s)  y = Reshape (c, flat) }"""
    assert "rank" in [each["code"] for each in check(text, profile("format = 1\nlimits.max-rank = 2"))["findings"]]


def test_no_barrier_is_added_that_the_target_rejects(rewrite, profile):
    text = "g (float[4] x) => (bool[4] y) { i = Cast <to = 7> (x)  c = Identity (i)  y = Cast <to = 9> (c) }"
    report = rewrite(text, "--target", profile('format = 1\nlimits.types = ["float", "bool"]'), "--simplify")
    assert "Abs" not in report["after"]["operators"]


def test_nor_does_lowering_add_such_nodes(rewrite, profile):
    text = """<ir_version: 10, opset_import: ["" : 18, "local" : 1]>
        g (float[2,2,2] x) => (float[2,2,2] y) { y = local.F (x) }
        <domain: "local", opset_import: ["" : 18]> F (x) => (y) { y = Min (x, x, x, x) }"""
    limits = profile('format = 1\nlimits.max-rank = 2\n[[operators]]\nnames = ["Min"]\nmax-inputs = 2')
    assert rewrite(text, "--target", limits)["after"]["operators"]["Min"] == 1
