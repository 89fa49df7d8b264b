"""What --infer-shapes does with the types that a model already states."""

import json

import numpy as np
import onnx
import pytest

from tests.support.claims import stated_shape
from tests.support.graphs import op_counts
from tests.support.runtime import assert_match, execute
from tests.support.text_models import build_model

TWO_TOWERS = """g (float[1,1,height] a, float[1,1,height] b, float[1,1,3] w_k) => (float y) {
    ta = Conv <pads = [1,1]> (a, w_k)  ra = Relu (ta)  sa = ReduceSum <keepdims = 0> (ra)
    tb = Conv <pads = [1,1]> (b, w_k)  rb = Relu (tb)  sb = ReduceSum <keepdims = 0> (rb)  y = Add (sa, sb) }"""


def test_stale_entries_are_replaced(rewrite):
    model = build_model("g (float[N,6] x) => (float[1,6] y) <int32[1,9] t> { t = Relu (x)  y = Neg (t) }")
    inferred = rewrite(model, "--infer-shapes", "--full-check")
    assert stated_shape(inferred, "t") == stated_shape(inferred, "y") == ["N", 6]
    assert inferred.graph.value_info[0].type.tensor_type.elem_type == onnx.TensorProto.FLOAT


def test_no_rewrite_rests_on_a_stale_entry(rewrite):
    model = build_model("g (float[N] x) => (float[A] a, float[B] b) <float[8] t> { t = Relu (x)  a, b = Split (t) }")
    assert op_counts(rewrite(model, "--split-to-slice"))["Split"] == 1


def test_minus_one_and_an_empty_name_are_dynamic(rewrite):
    model = build_model("g (float[-1,?,3] x) => (float[-1,?,?] y) { t = Relu (x)  y = Neg (t) }")
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_param = ""
    inferred = rewrite(model, "--infer-shapes")
    assert stated_shape(inferred, "t") == [None, None, 3]
    assert inferred.graph.input == model.graph.input


def test_an_output_keeps_its_own_names(rewrite):
    model = build_model("g (float[N,4] x) => (float[rows,columns] y) { y = Concat <axis = 0> (x, x) }")
    assert stated_shape(rewrite(model, "--infer-shapes"), "y") == ["rows", 4]


def test_an_unknown_operator_is_taken_at_its_word(rewrite):
    model = build_model("""<ir_version: 10, opset_import: ["" : 17, "vendor" : 1]>
        g (float[N,4] x) => (float[?,?,?] y) <float[N,M,2] t> { t = vendor.Mystery (x)  y = Relu (t) }""")
    inferred = rewrite(model, "--infer-shapes")
    assert (stated_shape(inferred, "t"), stated_shape(inferred, "y")) == (["N", "M", 2], ["N", None, 2])


def test_a_stale_entry_behind_a_known_runtime_operator_is_replaced(rewrite):
    model = build_model("""<ir_version: 10, opset_import: ["" : 17, "com.microsoft" : 1]>
        g (float[?,4] x) => (float[?,4] y) <float[1,4] t> { t = com.microsoft.Gelu (x)  y = Relu (t) }""")
    assert stated_shape(rewrite(model, "--infer-shapes"), "t") == [None, 4]


def test_a_size_that_onnx_gets_wrong_is_unknown(rewrite):
    text = """g (float[1,1,4] x) => (float[?,?,?] y) {
        t = MaxPool <kernel_shape = [1], strides = [2], ceil_mode = 1> (x)  y = Relu (t) }"""
    assert stated_shape(rewrite(build_model(text, 17), "--infer-shapes", "--full-check"), "t") == [1, 1, None]
    assert stated_shape(rewrite(build_model(text, 22), "--infer-shapes", "--full-check"), "t") == [1, 1, 2]


CHAINED_TOWERS = """g (float[1,1,height] a, float[1,1,height] b, float[1,1,3] w_k, float p_s) => (float y) {
    t = Conv <pads = [1,1]> (a, w_k)  q = QuantizeLinear (t, p_s)  d = DequantizeLinear (q, p_s)  n = Neg (d)
    total = ReduceSum <keepdims = 0> (n)  c = Add (b, total)  y = ReduceSum <keepdims = 0> (c) }"""


@pytest.mark.parametrize("flag", ["--infer-shapes", "--wrap-qdq-rank"])
@pytest.mark.parametrize("text", [TWO_TOWERS, CHAINED_TOWERS], ids=["side-by-side", "chained"])
def test_one_name_on_inputs_of_different_sizes(rewrite, text, flag):
    model = build_model(text)
    inferred = rewrite(model, flag)
    for a, b in [(3, 50), (50, 3)]:
        feeds = {"a": np.ones((1, 1, a), np.float32), "b": np.ones((1, 1, b), np.float32)}
        assert_match(execute(model.SerializeToString(), feeds), execute(inferred.SerializeToString(), feeds), "exact")


def test_an_expression_is_not_taken_for_a_name_that_reads_the_same(rewrite):
    model = build_model("""g (float[N] x, float["N + 1"] z, float[1] w_k) => (float y) {
        t = Concat <axis = 0> (x, w_k)  u = Neg (t)  v = ReduceSum (u)
        p = Mul (z, v)  q = Neg (p)  y = ReduceSum <keepdims = 0> (q) }""")
    inferred = rewrite(model, "--infer-shapes")
    assert (stated_shape(inferred, "t"), stated_shape(inferred, "p")) == ([None], ["N + 1"])
    feeds = {"x": np.ones(4, np.float32), "z": np.ones(50, np.float32)}
    assert_match(execute(model.SerializeToString(), feeds), execute(inferred.SerializeToString(), feeds), "exact")


def test_one_name_on_inputs_that_the_graph_joins(rewrite):
    model = build_model("""g (float[N,2] a, float[N,3] b) => (float[N,5] y) {
        t = Relu (b)  y = Concat <axis = 1> (a, t) }""")
    assert stated_shape(rewrite(model, "--infer-shapes"), "t") == ["N", 3]


def test_a_branch_that_is_invalid_for_these_shapes_still_loads(tool, tmp_path):
    model = build_model("""g (float[2,3] x, bool c, float[4,4] w_m) => (float[?,?] y) <int64[2] one = {1,1}> {
        s = Shape (x)  r = Div (s, one)  t = Reshape (x, r)
        y = If (c) <then_branch = a () => (float[?,?] p) { p = MatMul (t, w_m) },
                    else_branch = b () => (float[?,?] q) { q = Relu (t) }> }""")
    onnx.save(model, tmp_path / "in.onnx")
    done = tool(tmp_path / "in.onnx", tmp_path / "out.onnx", "--only", "infer-shapes", "--full-check", "--report", "-")
    assert [entry["code"] for entry in json.loads(done.stdout)["passes"][0]["declined"]] == ["contradiction"]
    assert execute(tmp_path / "out.onnx", {"x": np.ones((2, 3), np.float32), "c": np.array(False)})[0].shape == (2, 3)


def test_a_very_deep_graph(rewrite):
    nodes = "  ".join(f"v{i + 1} = Neg (v{i})" for i in range(30_000))
    model = build_model(f"g (float[4] v0) => (float[2] a, float[2] b) {{ {nodes}  a, b = Split (v30000) }}")
    assert op_counts(rewrite(model, "--split-to-slice"))["Slice"] == 2
