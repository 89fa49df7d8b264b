"""Functions, the IR version, and the moves that a target makes."""

import onnx
import pytest

RELU = "g (float[N,2] x) => (float[N,2] y) { y = Relu (x) }"
IR_3 = """<ir_version: 3, opset_import: ["" : 8]>
g (float[N,2] x, float[2] b) => (float[N,2] y) <float[2] b = {1,2}> { s = Add (x, b)  y = Clip <min = 0.0> (s) }"""
GRID = "g (float[N,2,4,4] x, float[N,3,3,2] g) => (float[N,2,3,3] y) { y = GridSample (x, g) }"


def with_function(opset, call, signature, body):
    return f"""<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>
    g (float[N,3,4] x) => (float[?,?,?] y) {{ y = local.Outer (x) }}
    <domain: "local", opset_import: ["local" : 1]> Outer (a) => (b) {{ b = local.F {call} (a) }}
    <domain: "local", opset_import: ["" : {opset}]> F {signature} (a) => (b) {{ {body} }}"""


def version_of(scope):
    return next(entry.version for entry in scope.opset_import if not entry.domain)


def test_a_function_gets_types_and_ranks_from_its_calls(move):
    model = move(with_function(20, "", "", "s = Softmax <axis = 1> (a)  b = Gelu (s)"), 20, "--opset", 11)
    assert (version_of(model.functions[1]), model.ir_version) == (11, 8)


def test_a_reference_becomes_an_input(move):
    move(with_function(13, "<over = [1]>", "<over>", "b = ReduceMean <axes: ints = @over> (a)"), 13, "--opset", 18)


def test_a_reference_that_decides_the_form_needs_inlining(move):
    text = with_function(12, "<at = 1>", "<at>", "b = Softmax <axis: int = @at> (a)")
    assert "--inline-functions" in move.refusal(text, 12, "--opset", 13)
    move(text, 12, "--opset", 13, "--inline-functions")


@pytest.mark.parametrize(("start", "goal", "ir_version"), [(17, 23, 11), (13, 17, 10), (17, 13, 7), (17, 7, 4)])
def test_the_ir_version_follows(move, start, goal, ir_version):
    assert move(RELU, start, "--opset", goal).ir_version == ir_version


def test_the_same_opset_changes_nothing(move):
    move(RELU, 13, "--opset", 13)
    assert move.target.read_bytes() == move.source.read_bytes()


@pytest.mark.parametrize("flags", [("--opset", 13), ("--ir-version", 7)])
def test_weights_of_ir_3_do_not_become_inputs(move, flags):
    assert [value.name for value in move(IR_3, 8, *flags).graph.input] == ["x"]


def test_ir_3_lists_the_weights(move):
    text = "g (float[N,2] x, float[2] w_b) => (float[N,2] y) { y = Add (x, w_b) }"
    model = move(text, 13, "--opset", 8, "--ir-version", 3)
    assert [value.name for value in model.graph.input] == ["x", "w_b"]


@pytest.mark.parametrize(
    ("text", "opset", "version", "cause"),
    [
        (IR_3.replace("ir_version: 3", "ir_version: 7"), 8, 3, "inputs with a default"),
        (RELU, 21, 9, "--opset 20"),
        (with_function(13, "", "", "b = Relu (a)"), 13, 7, "its functions"),
        ("g (float[2] x) => (float8e5m2[2] y) { y = Cast <to = 19> (x) }", 19, 8, "float8e5m2"),
    ],
)
def test_an_ir_version_that_cannot_hold_the_model(move, text, opset, version, cause):
    assert cause in move.refusal(text, opset, "--ir-version", version)


def test_a_target_moves_the_opset_and_says_so(move):
    assert version_of(move(GRID, 22, "--target", "webgpu")) == 19
    assert move.report["target"]["verdict"] == "runs"
    assert any("from opset 22 to 19" in warning for warning in move.report["warnings"])


@pytest.mark.parametrize("flags", [("--opset", 22), ("--no-convert-opset",), ("--only", "lower")])
def test_flags_beat_the_target(move, flags):
    assert version_of(move(GRID, 22, "--target", "webgpu", *flags)) == 22


def test_a_target_leaves_an_opset_that_is_no_cause(move):
    assert version_of(move(RELU, 23, "--target", "webgpu")) == 23


def test_a_target_leaves_the_opset_if_a_node_cannot_follow(move):
    text = "g (float[N,1,2,2,2] x, float[N,1,1,1,3] g) => (float[N,1,1,1,1] y) { y = GridSample (x, g) }"
    assert version_of(move(text, 22, "--target", "webgpu")) == 22


def test_a_move_that_frees_no_node_is_not_made(move, tmp_path):
    profile = tmp_path / "torn.toml"
    profile.write_text(
        'format = 1\n[[operators]]\nnames = ["Sin"]\nmin-opset = 13\n[[operators]]\nnames = ["Cos"]\nmax-opset = 11'
    )
    text = "g (float[2] x) => (float[2] y) { s = Sin (x)  y = Cos (s) }"
    assert version_of(move(text, 11, "--target", profile)) == 11


@pytest.mark.parametrize(("opset", "wanted"), [(17, 17), (27, 26)])
def test_a_target_lowers_versions_that_it_cannot_load(move, opset, wanted):
    model = move(f'<ir_version: 14, opset_import: ["" : {opset}]> {RELU}', opset, "--target", "webgpu")
    assert (version_of(model), model.ir_version) == (wanted, 13)


def test_check_offers_the_move_as_a_fix(move, tool):
    move.run(GRID, 22)
    assert version_of(onnx.load(move.source)) == 22
    assert "fix: --target webgpu" in tool("check", move.source, "--target", "webgpu").stdout
