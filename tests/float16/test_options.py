"""--float16-io, --keep-float, --test-data, --verify and targets."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator

from tests.support.graphs import interface, op_counts
from tests.support.runtime import default_session
from tests.support.text_models import build_model

LAYERS = """m (float[N,4] x, float[4,4] p_a, float[4,4] w_b) => (float[N,4] y) {
    ["/block/first"] h = MatMul (x, p_a)  ["/block/act"] t = Tanh (h)  ["/head"] y = MatMul (t, w_b) }"""
BODY = "h = MatMul (x, p_a)  t = Tanh (h)  u = Neg (t)"
NESTED = {
    "main": f"{BODY}  y = Neg (u)",
    "if": f"""y = If (go) <then_branch = a () => (float[2,4] u) {{ {BODY} }},
                           else_branch = b () => (float[2,4] v) {{ v = Neg (x) }}>""",
    "loop": f"""y = Loop (n, go, x) <body = b (int64 i, bool c, float[2,4] s) => (bool d, float[2,4] u) {{
                    d = Identity (c)  {BODY} }}>""",
    "scan": f"""z, all = Scan (x, x) <num_scan_inputs = 1, scan_output_axes = [0],
                    body = b (float[2,4] s, float[4] e) => (float[2,4] u, float[4] o) {{ {BODY}  o = Identity (e) }}>
                y = Neg (z)""",
}


def saved(folder, name, values):
    np.save(folder / f"{name}.npy", values)
    return folder / f"{name}.npy"


@pytest.mark.both_runtimes
def test_interface_converts_without_casts(convert):
    result = convert(build_model(LAYERS), "--float16-io", "--verify")
    assert interface(result.model) == [[("x", TensorProto.FLOAT16)], [("y", TensorProto.FLOAT16)]]
    assert op_counts(result.model)["Cast"] == 0
    assert result.report["verification"]["bridged"] == ["x", "y"]
    assert default_session(result.path).run(None, {"x": np.ones((1, 4), np.float16)})[0].dtype == np.float16


def test_interface_converts_around_float_nodes_and_beside_narrow_io(convert):
    model = build_model("""m (float[2,4] x, int64[1] i) => (float[1,1] y, float[2,4] x) {
        r = ReduceL2 <axes = [1]> (x)  y = Gather (r, i) }""")
    result = convert(model, "--float16-io", "--narrow-io", "--assume-range=i:0,1", "--verify")
    assert [element for side in interface(result.model) for _, element in side] == [10, 6, 10, 10]
    assert result.report["narrowed_inputs"] == ["i"]


def test_interface_keeps_what_is_known_not_to_fit(convert):
    model = build_model("""m (float[1,1,3,3] x, float[4] scales, float[1] k) => (float[1,1,H,W] y,
        float[1] z) <float huge = {1e6}> {
        y = Resize (x, "", scales)  z = Mul (k, huge) }""")
    result = convert(model, "--float16-io", "--keep-float", "k")
    assert {name: result.kept[name] for name in ("scales", "k")} == {"scales": "precision", "k": "keep-float"}
    assert [element for side in interface(result.model) for _, element in side] == [10, 1, 1, 10, 1]


@pytest.mark.parametrize(
    ("names", "kept"),
    [
        ("Tanh", ["/block/act"]),
        ("/block", ["/block/first", "/block/act"]),
        ("h, /head,Conv", ["/block/first", "/head"]),
    ],
)
def test_keep_float_takes_operators_scopes_and_values(convert, names, kept):
    assert convert(build_model(LAYERS), "--keep-float", names).kept == dict.fromkeys(kept, "keep-float")


def test_keep_float_suggests_near_names(tool, tmp_path):
    onnx.save(build_model(LAYERS), tmp_path / "in.onnx")
    assert "nearest are 'Tanh'" in tool(tmp_path / "in.onnx", "--dry-run", "--keep-float", "tanh", status=2).stderr


@pytest.mark.parametrize("place", NESTED)
def test_values_that_overflow_on_the_data_stay_float(convert, tmp_path, place):
    model = build_model(f"""m (float[2,4] x, float[4,4] p_a) => (float[2,4] y) <bool go = {{1}}, int64 n = {{2}}> {{
        {NESTED[place]} }}""")
    x = np.full((2, 4), 30000, np.float32)
    assert "h" not in convert(model, "--test-data", saved(tmp_path, "x", x / 100)).kept

    result = convert(model, "--test-data", saved(tmp_path, "x", x))

    assert {node for node, code in result.kept.items() if code == "measured"} == {"h", "t"}
    np.testing.assert_array_equal(*(ReferenceEvaluator(each).run(None, {"x": x})[0] for each in (model, result.model)))


@pytest.mark.parametrize(
    ("number", "element"), [(1, TensorProto.FLOAT16), (1e5, TensorProto.FLOAT), (1e-7, TensorProto.FLOAT)]
)
def test_data_decides_on_an_input(convert, tmp_path, number, element):
    data = saved(tmp_path, "x", np.full((2, 4), number, np.float32))
    result = convert(build_model(LAYERS), "--float16-io", "--test-data", data)
    assert interface(result.model)[0] == [("x", element)]


def test_bad_data_is_an_error(tool, tmp_path):
    onnx.save(build_model(LAYERS), tmp_path / "in.onnx")
    data = saved(tmp_path, "x", np.ones((2, 5), np.float32))
    assert "--test-data" in tool(tmp_path / "in.onnx", "--dry-run", "--float16", "--test-data", data, status=2).stderr
    assert "or --float16" in tool(tmp_path / "in.onnx", "--dry-run", "--test-data", data, status=2).stderr


def test_verify_sees_what_float16_cannot_hold(tool, tmp_path):
    model = build_model(
        "m (float[64] x) => (float[64] y) <float k = {60000}> { a = Add (x, k)  b = Relu (a)  y = Sub (b, c) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(60010), "c"))
    onnx.save(model, tmp_path / "in.onnx")
    assert "rule float16" in tool(tmp_path / "in.onnx", "--dry-run", "--float16", "--verify", status=4).stderr


def test_node_stays_float_where_only_that_runs_on_the_target(convert, tmp_path):
    (tmp_path / "mine.toml").write_text(
        'format = 1\nextends = "webgpu"\n[[operators]]\nnames = ["Tanh"]\ntypes = ["float"]\n'
    )
    result = convert(build_model(LAYERS), "--target", tmp_path / "mine.toml")
    assert result.kept == {"/block/act": "target"}
