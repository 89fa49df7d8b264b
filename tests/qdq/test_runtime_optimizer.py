"""Wrapped models under ONNX Runtime's default optimizer, which repeats Q/DQ nodes past Squeeze and Unsqueeze."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import numpy_helper

from tests.support.files import save
from tests.support.graphs import op_counts
from tests.support.runtime import assert_identical, assert_match, default_session, execute
from tests.support.text_models import build_model

pytestmark = pytest.mark.both_runtimes

FEEDS = {"x": np.array([[-1.0, 0.3, 2.0]], np.float32)}
WEIGHT = "d = {} y = Add (x, d)"
PAIR = "q = QuantizeLinear {} d = DequantizeLinear {} y = Neg (d)"
BODIES = {
    "bias": WEIGHT.format("DequantizeLinear (bias, s, zero)"),
    "bias-without-zero-point": WEIGHT.format("DequantizeLinear (bias, s)"),
    "weight-without-zero-point": WEIGHT.format("DequantizeLinear (w, s)"),
    "microsoft-without-zero-point": WEIGHT.format("com.microsoft.DequantizeLinear (w, s)"),
    "pair-without-zero-point": PAIR.format("<output_dtype = 5> (x, s)", "(q, s)"),
    "int8-pair": PAIR.format("(x, s, middle)", "(q, s, middle)"),
    "int8-pair-with-its-type": PAIR.format("<output_dtype = 3> (x, s, middle)", "(q, s, middle)"),
    "int8-weight": WEIGHT.format("DequantizeLinear (w, s, middle)"),
    "single-bias": WEIGHT.format("DequantizeLinear (single, s)"),
    "microsoft-bias": WEIGHT.format("com.microsoft.DequantizeLinear (bias, s, zero)"),
    "float8": PAIR.format("(x, s, small)", "(q, s, small)"),
    "read-in-a-subgraph": """d = DequantizeLinear (w, s)
        y = Loop (n, , x) <body = b (int64 i, bool go, float[1,3] v) => (bool more, float[1,3] u) {
            more = Identity (go)  u = Add (v, d) }>""",
}


def model_of(body):
    return build_model(f"""<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
        g (float[1,3] x) => (float[1,3] y)
        <float s = {{0.01}}, int8[3] w = {{-100, 2, 3}}, int32[3] bias = {{-1000, 2, 3}}, int32[1] single = {{-7}},
         int32 zero = {{0}}, int8 middle = {{0}}, float8e4m3fn small = {{0}}, int64 n = {{2}}> {{ {body} }}""")


def assert_same_when_optimized(folder):
    options = ort.SessionOptions()
    options.log_severity_level = 4
    session = ort.InferenceSession(folder / "out.onnx", options, providers=["CPUExecutionProvider"])
    wanted = execute(folder / "in.onnx", FEEDS)
    assert_identical(wanted, execute(folder / "out.onnx", FEEDS))
    assert_identical(wanted, session.run(None, FEEDS))


@pytest.mark.parametrize("name", BODIES)
def test_the_default_session_gives_the_same_bits(rewrite, tmp_path, name):
    row = rewrite(model_of(BODIES[name]), "wrap-qdq-rank")
    assert (row["applied"], row["caveats"]) == (1, [])
    assert_same_when_optimized(tmp_path)


def weight_only(more):
    return build_model(f"""g (float[1,3] x) => (float[1,2] y)
        <float s = {{0.07}}, float t = {{0.07}},
         uint8[3,2] w = {{15, 1, 0, 11, 12, 5}}, uint8[3,2] v = {{9, 8, 7, 6, 5, 4}}>
        {{ d = DequantizeLinear (w, s)  y = MatMul (x, d)  {more} }}""")


@pytest.mark.parametrize(
    "dead_reader",
    ["z = MatMul (x, d)", "e = DequantizeLinear (w, t)", "e = DequantizeLinear (v, s)", "z = Mul (x, t)"],
)
def test_a_layer_is_not_left_alone_with_its_weight_to_round_its_data(tool, tmp_path, dead_reader):
    tool(save(weight_only(dead_reader), tmp_path / "in.onnx"), tmp_path / "out.onnx", "-O")
    before, after = (default_session(tmp_path / name).run(None, FEEDS) for name in ("in.onnx", "out.onnx"))
    assert_match(before, after, "rounding")


LINEAR = '<domain: "local", opset_import: ["" : 17]> Linear (a, b) => (c) { c = @ (a, b) }'
EXPOSED_LAYERS = {
    "cast": ("e = CastLike (d, x)  y = MatMul (x, e)", "", ["-O"]),
    "opset": ("e = CastLike (d, x)  y = MatMul (x, e)", "", ["--opset", "14"]),
    "einsum": ('y = Einsum <equation = "ab,bc->ac"> (x, d)', "", ["--target", "no-products.toml"]),
    "transposed": ("e = Transpose (d)  y = Gemm (x, e)", "", ["--target", "no-products.toml"]),
    "in-a-function": (
        "y = local.Linear (x, d)",
        LINEAR.replace("@", "Gemm <transB = 1>"),
        ["--target", "no-products.toml"],
    ),
    "16-bit-data": (
        "q = QuantizeLinear <output_dtype = 5> (x, fine)  e = DequantizeLinear (q, fine)"
        "  z = Neg (d)  y = MatMul (e, d)",
        "",
        ["-O"],
    ),
    "beside-a-dead-computed-weight": (
        "t = Transpose (v)  e = DequantizeLinear (t, fine)  dead = MatMul (x, e)  z = Neg (d)  y = MatMul (x, d)",
        "",
        ["-O"],
    ),
    "freed-from-an-add": ("m = MatMul (x, d)  y = Add (m, x)", "", ["--add-output", "m"]),
    "brought-to-an-add": ("m = MatMul (x, d)  z = Neg (m)  y = Add (m, x)", "", ["-O"]),
    "second-call": ("z = local.Linear (x, d)  y = local.Linear (x, d)", LINEAR.replace("@", "MatMul"), ["-O"]),
    "cut": ("z = Neg (d)  y = MatMul (x, d)", "", ["--outputs", "y"]),
}


def square_layer(body, functions):
    opset = 21 if "output_dtype" in body else 17
    return build_model(f"""<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>
        g (float[1,3] x) => (float[1,3] y)
        <float s = {{0.07}}, uint8[3,3] w = {{15, 1, 0, 11, 12, 5, 9, 8, 7}},
         float fine = {{0.001}}, uint8[3,3] v = {{$3*9}}>
        {{ d = DequantizeLinear (w, s)  {body} }} {functions}""")


@pytest.mark.parametrize("name", EXPOSED_LAYERS)
def test_no_edit_makes_a_layer_round_its_data(tool, tmp_path, monkeypatch, name):
    body, functions, flags = EXPOSED_LAYERS[name]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "no-products.toml").write_text(
        'format = 1\noperators = [{ names = ["Gemm", "Einsum"], supported = false }]'
    )
    tool(save(square_layer(body, functions), tmp_path / "in.onnx"), "out.onnx", *flags)
    before, after = (default_session(path).run(None, FEEDS) for path in ("in.onnx", "out.onnx"))
    assert_match(before, after[:1], "rounding")
    tool("out.onnx", "--dry-run", *flags, "--fail-if-changed")


@pytest.mark.parametrize(("size", "rows_alike"), [(64, 32), (64, 64), (16, 16)])
def test_a_layer_is_told_from_one_whose_weight_begins_alike(tool, tmp_path, size, rows_alike):
    model = build_model("""g (float[1,K] x) => (float[1,K] rounded, float[1,K] y)
        <float s = {0.07}, float t = {0.05}> { d = DequantizeLinear (w, s)  rounded = MatMul (x, d)
        e = DequantizeLinear (v, t)  y = MatMul (x, e)  unread = Neg (e) }""")
    random = np.random.default_rng(0)
    w, v = random.integers(0, 256, (2, size, size), np.uint8)
    v[:rows_alike] = w[:rows_alike]
    model.graph.initializer.extend([numpy_helper.from_array(w, "w"), numpy_helper.from_array(v, "v")])
    assert "weight of 'y'." in tool(save(model, tmp_path / "in.onnx"), tmp_path / "out.onnx", "-O").stderr
    feeds = {"x": random.standard_normal((1, size), np.float32)}
    before, after = (default_session(tmp_path / name).run(None, feeds) for name in ("in.onnx", "out.onnx"))
    assert_match(before, after, "rounding")


@pytest.mark.parametrize("flags", [[], ["--inline-functions"], ["--opset", "21"]])
def test_a_large_weight_is_known_again_after_the_passes(tool, tmp_path, flags):
    model = build_model(f"""<ir_version: 10, opset_import: ["" : 17, "local" : 1]> g (float[1,64] x) => (float[1,64] y)
        <float s = {{0.07}}> {{ w = Constant <value = uint8[64,64] {{$7*4096}}> ()  d = DequantizeLinear (w, s)
        n = Neg (x)  y = local.Linear (x, d) }} {LINEAR.replace("@", "MatMul")}""")
    tool(save(model, tmp_path / "in.onnx"), tmp_path / "out.onnx", "-O", *flags)
    assert "Max" not in op_counts(onnx.load(tmp_path / "out.onnx"))


PACKED_ONCE_FOLDED = {
    "cast scale": "h = Cast <to = 1> (half)  d = DequantizeLinear (w, h)  y = MatMul (x, d)",
    "transposed weight": "v = Transpose (w)  d = DequantizeLinear (v, s)  y = MatMul (x, d)",
    "measured": "d = DequantizeLinear (w, s)  n = Shape <start = 1> (d)  m = MatMul (x, d)  y = Expand (m, n)",
    "transposed data": "d = DequantizeLinear (w, s)  t = Transpose (x)  y = Gemm <transA = 1> (t, d)",
    "scale cast like the data": "h = CastLike (half, x)  d = DequantizeLinear (w, h)  y = MatMul (x, d)",
    "in a function": "y = local.Turned (x, w, s)",
}


@pytest.mark.parametrize("name", PACKED_ONCE_FOLDED)
def test_a_layer_that_the_runtime_packs_once_it_has_folded_stays_packed(tool, tmp_path, name):
    model = build_model(f"""<ir_version: 10, opset_import: ["" : 17, "local" : 1]> g (float[1,3] x) => (float[1,3] y)
        <float s = {{0.07}}, double half = {{0.5}}, uint8[3,3] w = {{15, 1, 0, 11, 12, 5, 9, 8, 7}}>
        {{ {PACKED_ONCE_FOLDED[name]} }} <domain: "local", opset_import: ["" : 17]>
        Turned (a, b, c) => (r) {{ v = Transpose (b)  d = DequantizeLinear (v, c)  r = MatMul (a, d) }}""")
    tool(save(model, tmp_path / "in.onnx"), tmp_path / "out.onnx", "-O", "--inline-functions")
    assert "Max" not in op_counts(onnx.load(tmp_path / "out.onnx"))
    before, after = (default_session(tmp_path / path).run(None, FEEDS) for path in ("in.onnx", "out.onnx"))
    assert_match(before, after, "rounding")


def test_a_layer_with_a_computed_scale_does_not_come_to_round_its_data(tool, tmp_path):
    model = square_layer("h = Abs (s)  e = DequantizeLinear (w, h)  y = MatMul (x, e)", "")
    tool(save(model, tmp_path / "in.onnx"), tmp_path / "out.onnx", "--simplify")
    before, after = (default_session(tmp_path / path).run(None, FEEDS) for path in ("in.onnx", "out.onnx"))
    assert_match(before, after, "rounding")


def test_a_layer_that_rounds_in_the_input_gets_no_barrier(tool, tmp_path):
    model = square_layer("n = Neg (x)  i = Identity (d)  y = local.Linear (x, i)", LINEAR.replace("@", "MatMul"))
    tool(save(model, tmp_path / "in.onnx"), tmp_path / "out.onnx", "-O", "--inline-functions")
    assert "Max" not in op_counts(onnx.load(tmp_path / "out.onnx"))
