"""What the two passes say, and what they leave of a model's other parts."""

import re

import onnx
import pytest

from tests.acceptance.case_files import read_cases
from tests.support.runtime import assert_match, execute
from tests.support.text_models import build_model
from tests.support.tool import ROOT

REFUSALS = list(read_cases(ROOT / "tests" / "acceptance" / "cases" / "folding_refusals.txt"))


def code_of(case):
    return case.rules["refusal"]


@pytest.mark.parametrize("case", REFUSALS, ids=lambda case: case.name)
def test_refusal_has_its_own_code(fold, case):
    assert fold(build_model(case.text, case.rules.get("opset", 17)), *case.rules["run"].split()).codes == {
        code_of(case)
    }


def test_the_documented_codes_are_those_with_a_case():
    pages = "".join(path.read_text() for path in (ROOT / "docs" / "passes").glob("fold-[ab]*.md"))
    assert set(re.findall(r"^\| `([a-z-]+)` \|", pages, re.MULTILINE)) == set(map(code_of, REFUSALS))


def test_arithmetic_that_nobody_expects_to_fold_is_not_reported(fold):
    text = """g (float[N,4,4] x, float[4,4] w_k, float[4] w_b, float p_s) => (float[N,4,4] y) {
      t = MatMul (x, w_k)  biased = Add (t, w_b)  r = Relu (biased)  scaled = Mul (r, p_s)
      scores = MatMul (scaled, x)  damped = Div (scores, p_s)  y = Add (damped, x)
    }"""
    folded = fold(build_model(text))
    assert not folded.report["changed"]
    assert not folded.declined


def test_nodes_keep_their_names_and_changed_values_lose_theirs(fold):
    text = """g (float[N,3,2] x, float[4,3,1] w_k, float[2,1] w_s) => (float[N,2,2] y, float[N,2,2] z) {
      [conv] t = Conv (x, w_k)  [split] a, b = Split <axis = 1> (t)  [scale] y = Mul (a, w_s)  [relu] z = Relu (b)
    }"""
    model = onnx.shape_inference.infer_shapes(build_model(text))
    model.graph.node[0].doc_string = "the stem"

    graph = fold(model).model.graph

    assert [node.name for node in graph.node] == ["conv", "split", "relu"]
    assert graph.node[0].doc_string == "the stem"
    assert graph.node[0].output != ["t"]
    assert [value.name for value in graph.value_info] == ["b"]


def test_up_to_ir_3_the_input_entries_follow_the_initializers(fold):
    text = """<ir_version: 3, opset_import: ["" : 8]>
    g (float[1,1,2] x, float[2,1,1] k, float[2] c) => (float[1,2,2] y) <float[2,1,1] k = {2, 3}, float[2] c = {1, 4}> {
      t = Conv (x, k)  y = BatchNormalization (t, c, c, c, c)
    }"""
    folded = fold(build_model(text))

    graph = folded.model.graph
    assert [value.name for value in graph.input] == list(graph.node[0].input)
    assert [tensor.name for tensor in graph.initializer] == graph.node[0].input[1:]
    feeds = {"x": [[[1.0, -2.0]]]}
    assert_match(execute(folded.source, feeds), execute(folded.target, feeds), "rounding")
