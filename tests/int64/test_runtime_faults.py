"""Models that a careless narrowing would keep ONNX Runtime from loading, or from computing rightly."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest

from tests.support.runtime import execute
from tests.support.text_models import build_model

pytestmark = pytest.mark.both_runtimes

COUNTING = "int64 zero = {0}, int64 one = {1}"
RANGE = "s = Shape (u)  n = Gather (s, zero)  r = Range (zero, n, one)  y = Add (r, r)"
RANGES = {
    "fixed-by-the-session": f"g (float[N] u) => (int64[N] y) <{COUNTING}> {{ {RANGE} }}",
    "stated": f"g (float[M] x) => (int64[4] y) <{COUNTING}, float[4] u> {{ u = Relu (x)  {RANGE} }}",
    "in-a-function": f"""<ir_version: 10, opset_import: ["" : 17, "local" : 1]>
        g (float[3] x) => (int64[3] y) {{ y = local.Count (x) }}
        <domain: "local", opset_import: ["" : 17]> Count (u) => (y) {{
            zero = Constant <value_int = 0> ()  one = Constant <value_int = 1> ()  {RANGE} }}""",
}
CLIPS = {
    "direct": "y = Clip (wide, one)",
    "past-a-no-op": "same = Add (zero, wide)  y = Clip (same, one)",
    "already-int32": "back = Cast <to = 6> (wide)  clipped = Clip (back, narrow_one)  y = Cast <to = 7> (clipped)",
}


def assert_loads_in_a_default_session(folder):
    options = ort.SessionOptions()
    options.add_free_dimension_override_by_name("N", 4)
    for name in ("in.onnx", "out.onnx"):
        ort.InferenceSession(folder / name, options)


def codes(report):
    return {entry["code"] for entry in report["pass"]["declined"]}


@pytest.mark.parametrize("name", RANGES)
def test_a_range_over_sizes_stays(narrow, tmp_path, name):
    assert "runtime-inference" in codes(narrow(build_model(RANGES[name])))
    assert_loads_in_a_default_session(tmp_path)


def test_a_range_up_to_an_input_is_narrowed(narrow, tmp_path):
    text = f"g (int64 x) => (int64[M] y) <{COUNTING}> {{ y = Range (zero, x, one) }}"
    assert not codes(narrow(build_model(text), "--assume-range=x:0,9"))
    assert_loads_in_a_default_session(tmp_path)


@pytest.mark.parametrize("name", CLIPS)
def test_a_cast_stays_between_a_relu_and_a_clip(narrow, tmp_path, name):
    text = f"""g (int32[3] x) => (int64[3] y) <{COUNTING}, int32 narrow_one = {{1}}> {{
        positive = Relu (x)  wide = Cast <to = 7> (positive)  {CLIPS[name]} }}"""
    assert codes(narrow(build_model(text))) == {"runtime-optimizer"}
    assert_loads_in_a_default_session(tmp_path)


@pytest.mark.parametrize("between", ["Cast <to = 7> (wide)", "Cast <to = 6> (wide)", "Identity (wide)"])
@pytest.mark.parametrize(("name", "x"), [("float", np.float32([0.5, 1])), ("int64", np.int64([2**32, 1]))])
def test_a_truncation_before_a_cast_to_bool_is_not_lost(narrow, tmp_path, between, name, x):
    text = f"""g ({name}[2] x) => (bool[2] y) {{
        cut = Cast <to = 6> (x)  wide = Cast <to = 7> (cut)  last = {between}  y = Cast <to = 9> (last) }}"""
    narrow(build_model(text))
    before, after = (execute(tmp_path / file, {"x": x})[0].tolist() for file in ("in.onnx", "out.onnx"))
    assert after in ([False, True], before)


def test_a_subgraph_that_states_the_type_of_a_narrowed_input(narrow):
    text = """g (int64[3] x, bool c) => (int64[3] y) { y = If (c) <
        then_branch = t () => (int64[3] a) <int64[3] x> { a = Neg (x) },
        else_branch = e () => (int64[3] b) { b = Abs (x) }> }"""
    report = narrow(build_model(text), "--assume-range=x:0,9", "--narrow-io", "--full-check", "--verify")
    assert report["narrowed_inputs"] == ["x"]


@pytest.mark.parametrize("opset", [8, 9])
def test_a_subgraph_without_initializers_finds_a_place_for_an_int32_constant(narrow, tmp_path, opset):
    text = f"""<ir_version: 3, opset_import: ["" : {opset}]>
        g (int64[3] x, bool c, int64 k) => (int64[3] y) <int64 k = {{2}}> {{ y = If (c) <
            then_branch = t () => (int64[3] a) {{ a = Mul (x, k) }},
            else_branch = e () => (int64[3] b) {{ b = Abs (x) }}> }}"""
    assert codes(narrow(build_model(text), "--assume-range=x:0,9", "--verify")) == {"control-flow"}
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)


def test_a_truncation_outlasts_a_no_op_that_the_optimizer_drops(narrow, tmp_path):
    text = """g (float[2] x) => (bool[2] y) <int32 one = {1}> {
        cut = Cast <to = 6> (x)  same = Mul (cut, one)  wide = Cast <to = 7> (same)  y = Cast <to = 9> (wide) }"""
    assert narrow(build_model(text))["changed"]
    session = ort.InferenceSession(tmp_path / "out.onnx")
    assert session.run(None, {"x": np.float32([0.5, 1])})[0].tolist() == [False, True]
