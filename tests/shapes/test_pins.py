"""--input-shape and --dim."""

import json

import onnx
import pytest

from tests.shapes.test_stated_types import TWO_TOWERS
from tests.support.claims import stated_shape
from tests.support.graphs import op_counts
from tests.support.promises import assert_settled
from tests.support.text_models import build_model

CONV = """g (float[N,3,H,W] "image:0", float[5,3,3,3] w_k) => (float[N,5,H,W] y) <float[1,5,9,9] t> {
    t = Conv ("image:0", w_k)  y = Relu (t) }"""
MATMUL = "g (float[N,K] x, float[4,4] w_m) => (float[N,4] y) { y = MatMul (x, w_m) }"
PAIR = "g (float[N,K] a, float[N,M] b) => (float[?,?] y) { y = Concat <axis = 1> (a, b) }"
DEFAULT = "g (float[N] x) => (float[N] y) <float[2] x = {1,2}> { y = Relu (x) }"
BRANCH = """g (float[N,K] x, bool c, float[4,4] w_m) => (float[?,?] y) {
    y = If (c) <then_branch = a () => (float[?,?] p) { p = MatMul (x, w_m) },
                else_branch = b () => (float[?,?] q) { q = Relu (x) }> }"""


def input_shapes(model):
    return [[dim.dim_param or dim.dim_value for dim in v.type.tensor_type.shape.dim] for v in model.graph.input]


def test_outputs_and_stated_values_follow(rewrite):
    pinned = rewrite(build_model(CONV), "--input-shape", "image:0:2,3,8,6", "--full-check")
    assert input_shapes(pinned) == [[2, 3, 8, 6]]
    assert stated_shape(pinned, "y") == stated_shape(pinned, "t") == [2, 5, 6, 4]


@pytest.mark.parametrize("pin", ["H=8", "H:8", "H = 8"])
def test_other_dimensions_stay_dynamic(rewrite, pin):
    pinned = rewrite(build_model(CONV), "--dim", pin)
    assert input_shapes(pinned) == [["N", 3, 8, "W"]]
    assert stated_shape(pinned, "y") == ["N", 5, 6, "W - 2"]


@pytest.mark.parametrize("name", ["", "image:0:", "image:0=", "image:0 = ", "'image:0':"])
@pytest.mark.parametrize("shape", ["2x3x8x6", "[2,3,8,6]", "(2, 3, 8, 6)", "2X?X8X6", "2,3,8,6,"])
def test_ways_to_write_a_shape(rewrite, name, shape):
    assert input_shapes(rewrite(build_model(CONV), "--input-shape", name + shape)) == [[2, 3, 8, 6]]


@pytest.mark.parametrize(
    ("flags", "shapes"),
    [
        (["--input-shape", "a:1x3,b:1x4"], [[1, 3], [1, 4]]),
        (["--input-shape", "a:1,3, b=[1,4]"], [[1, 3], [1, 4]]),
        (["--input-shape", "a:-1,3,b:?x-1"], [["N", 3], ["N", "M"]]),
        (["--input-shape", "a:-1,3", "--dim", "N=2"], [[2, 3], [2, "M"]]),
        (["--dim", "N=1,K:2, M=3"], [[1, 2], [1, 3]]),
    ],
)
def test_several_pins_and_sizes_to_leave(rewrite, flags, shapes):
    assert input_shapes(rewrite(build_model(PAIR), *flags)) == shapes


@pytest.mark.parametrize("name", ["a,b", "a=b", "a:0", "x::y,1"])
def test_odd_name_of_an_input(rewrite, name):
    model = build_model(f'g (float[N] "{name}", float s) => (float[N] y) {{ y = Mul ("{name}", s) }}')
    assert input_shapes(rewrite(model, "--input-shape", f"s:,{name}:5")) == [[5], []]


def test_input_with_a_default_need_not_be_fed(rewrite):
    model = build_model("g (float[N] x, float[1] k) => (float[N] y) <float[1] k = {2}> { y = Mul (x, k) }")
    assert input_shapes(rewrite(model, "--input-shape", "5")) == [[5], [1]]


@pytest.mark.parametrize(
    ("name", "pins", "size"),
    [
        ("past + 1", "past=4", 5),
        ("2*s0", "s0=4", 8),
        ("(s0//2)", "s0=5", 2),
        ("floor(H/2) + ceiling(H/2)", "H=5", 5),
        ("floor(H/2 - 1/2) + 1", "H=6", 3),
        ("(N - 8)//2 + 9", "N=1", 5),
        ("batch*beam", "batch=2,beam=3", 6),
        ("Max(a, b, 2) - min(a, b)", "a=1,b=5", 4),
        ("Mod(N, 4) + N % 3 + -N**2 + 50", "N=7", 5),
        ("Max(a, b)", "N=1,Max(a, b)=3", 3),
        ("N + 1", "N=1,N + 1=7", 7),
        ("N/2", "N=5", None),
        ("N - 6", "N=5", None),
        ("N*other", "N=5", None),
        ("1//N", "N=0", None),
        ("N*N*N", "N=4194304", None),
        ("N**N", "N=1000000", None),
        ("N +", "N=5", None),
        ("N items", "N=5", None),
        ("sqrt(N)", "N=4", None),
        ("3", "N=4", None),
        pytest.param("(" * 50000 + "N" + ")" * 50000, "N=5", None, id="deep"),
    ],
)
def test_expression_follows_its_names(rewrite, name, pins, size):
    model = build_model("g (float[N] x, float[M] z) => (float[?] y, float[?] v) { y = Relu (x)  v = Relu (z) }")
    model.graph.input[1].type.tensor_type.shape.dim[0].dim_param = name
    assert input_shapes(rewrite(model, "--dim", pins))[1] == [size or name]


def test_expression_on_the_output_of_an_unknown_operator(rewrite):
    model = build_model("""<ir_version: 10, opset_import: ["" : 17, "vendor" : 1]>
        g (float[N,4] x) => (float["N*beams",M] y) { y = vendor.Mystery (x) }""")
    assert stated_shape(rewrite(model, "--dim", "N=2,beams=3"), "y") == [6, "M"]


def test_inputs_that_share_a_name_are_pinned_apart(rewrite):
    pinned = rewrite(build_model(TWO_TOWERS), "--input-shape", "b:1,1,9", "--dim", "height=4", "--infer-shapes")
    assert (stated_shape(pinned, "ra"), stated_shape(pinned, "rb")) == ([1, 1, 4], [1, 1, 9])


def test_passes_see_the_pin(rewrite):
    model = build_model("g (float[N] x) => (float[A] a, float[B] b) { a, b = Split (x) }")
    assert op_counts(rewrite(model, "--split-to-slice", "--dim", "N=6"))["Slice"] == 2


def test_the_output_of_an_unknown_operator_follows_by_name(rewrite):
    model = build_model("""<ir_version: 10, opset_import: ["" : 17, "vendor" : 1]>
        g (float[N,4] x) => (float[N,M] y) { y = vendor.Mystery (x) }""")
    assert stated_shape(rewrite(model, "--dim", "N=2"), "y") == [2, "M"]


def test_the_summary_and_the_report_name_the_pins(tool, tmp_path):
    onnx.save(build_model(CONV), tmp_path / "in.onnx")
    done = tool(tmp_path / "in.onnx", "--dry-run", "--dim", "N=2", "--report", "-")
    assert json.loads(done.stdout)["pinned"] == [{"name": "image:0", "type": "float[2,3,H,W]"}]
    assert "image:0 as float[2,3,H,W]" in done.stderr


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (CONV, ["--input-shape", "image:1,3,8,8"], "Its inputs are 'image:0' (float[N,3,H,W])"),
        (CONV, ["--dim", "batch=1"], "The inputs have 'H', 'N', 'W'"),
        (CONV, ["--input-shape", "image:0:1,3,8"], "cannot be [1,3,8]"),
        (CONV, ["--dim", "N=1", "--dim", "N=2"], "pinned twice"),
        (CONV, ["--dim", "N"], "NAME=1"),
        (CONV, ["--dim", "N=-1"], "at least 0"),
        (CONV, ["--dim", "N=1,H"], "'1,H' is not a whole number"),
        (CONV, ["--input-shape", "1,,3"], "has an empty size"),
        (CONV, ["--input-shape", "1x3x"], "has an empty size"),
        (CONV, ["--input-shape", "1x3,8x8"], "both x and a comma"),
        (CONV, ["--input-shape", "[1,3,8,8"], "stray bracket"),
        (CONV, ["--input-shape", "1,3,8o,8"], "has '8o' where"),
        (CONV, ["--input-shape", "-2,3,8,8"], "has '-2' where"),
        (CONV, ["--input-shape", ":1,3,8,8"], "empty name"),
        (CONV, ["--input-shape", "1,3,8,8", "--input-shape", "image:0:2,3,8,8"], "pinned twice"),
        (PAIR, ["--input-shape", "1x3"], "2 inputs to feed. Its inputs are 'a' (float[N,K]), 'b'"),
        (PAIR, ["--input-shape", "a:1xx3,b:1x4"], "'a:1xx3' has an empty size"),
        (PAIR.replace("N,K", '"N*L",K'), ["--dim", "L=2"], "'L' is only a part of 'N*L'"),
        (MATMUL, ["--dim", "K=5"], "MatMul node 'y' cannot run"),
        (DEFAULT, ["--dim", "N=3"], "its default is [2]"),
        (BRANCH, ["--dim", "K=5"], "would not load"),
    ],
)
def test_a_pin_that_does_not_fit(tool, tmp_path, text, flags, message):
    onnx.save(build_model(text), tmp_path / "in.onnx")
    assert message in tool(tmp_path / "in.onnx", tmp_path / "out.onnx", *flags, status=2).stderr
    assert not (tmp_path / "out.onnx").exists()


def test_a_branch_that_only_an_optimizer_finds_broken(tool, tmp_path):
    text = """g (float[N,K] x, bool c, float[4,4] w_m) => (float[?,?] y) <int64[2] one = {1,1}> {
        s = Shape (x)  r = Div (s, one)  t = Reshape (x, r)
        y = If (c) <then_branch = a () => (float[?,?] p) { p = MatMul (t, w_m) },
                    else_branch = b () => (float[?,?] q) { q = Relu (t) }> }"""
    onnx.save(build_model(text), tmp_path / "in.onnx")
    command = [tmp_path / "in.onnx", tmp_path / "out.onnx", "--input-shape", "x:2,5"]
    assert "y/then_branch" in tool(*command, status=2).stderr
    tool(*command, "--skip-check")


def test_check_takes_pins(tool, tmp_path):
    onnx.save(build_model(MATMUL), tmp_path / "in.onnx")
    tool("check", tmp_path / "in.onnx", "--dim", "K=4", "--full-check")
    assert "cannot run" in tool("check", tmp_path / "in.onnx", "--dim", "K=5", status=2).stderr


def test_a_branch_that_the_pin_rules_out_and_breaks(tool, tmp_path):
    text = """g (float[N] x) => (float[?] y) <int64[1] axes = {0}, int64 one = {1}, int64[1] flat = {-1}> {
        n = Size (x)  c = Equal (n, one)
        y = If (c) <then_branch = t () => (float[?] a) { s = Squeeze (x, axes)  a = Reshape (s, flat) },
                    else_branch = e () => (float[?] b) { b = Neg (x) }> }"""
    onnx.save(build_model(text), tmp_path / "in.onnx")
    command = [tmp_path / "in.onnx", tmp_path / "out.onnx", "--dim", "N=4"]
    assert "take-branch" in tool(*command, "--verify").stdout
    assert "fold-constants, which is turned off" in tool(*command, "--no-fold-constants", status=2).stderr
    tool(*command, "-O", "--verify")


def test_pins_reach_what_the_passes_bring_out(tool, tmp_path):
    text = """<ir_version: 9, opset_import: ["" : 16, "local" : 1]>
        g (float[H] x, bool c) => (float[H] y) { y = local.F (x, c) }
        <domain: "local", opset_import: ["" : 16]>
        F (x, c) => (y) { y = If (c) <then_branch = t () => (float[H] a) { a = Abs (x) },
                                      else_branch = e () => (float[H] b) { b = Neg (x) }> }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "in.onnx")
    flags = ["--inline-functions", "--input-shape", "x:3"]
    tool(tmp_path / "in.onnx", tmp_path / "out.onnx", *flags)
    assert_settled(tool, tmp_path / "out.onnx", flags)
