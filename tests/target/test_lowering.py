"""Rewrites answer to the target: none makes it reject more, and what it rejects is lowered."""

import numpy as np
import onnx
import pytest

from tests.support.graphs import op_counts
from tests.support.runtime import assert_match, default_session, load_session

HARD_SWISH = "g (float[2,8] x) => (float[2,8] y) { y = HardSwish (x) }"
LAYER_NORM = "g (float[2,8] x, float[8] p_s, float[8] w_b) => (float[2,8] y) { y = LayerNormalization (x, p_s, w_b) }"


def lacking(profile, *operators):
    return profile(f"format = 1\n[[operators]]\nnames = {list(operators)}\nsupported = false")


@pytest.fixture
def without(profile, rewrite, tmp_path):
    """Rewrites for a target that lacks some operators. Gives the report, once the results are known to match."""

    def run(operators, text, *flags, opset=17, offset=0):
        path = lacking(profile, *operators.split())
        report = rewrite(text, "--target", path, *flags, opset=opset)
        feeds = {"x": np.random.default_rng(0).normal(offset, 3, (2, 8)).astype(np.float32)}
        for load in (load_session, default_session):
            results = [load(tmp_path / name).run(None, feeds) for name in ("in.onnx", "out.onnx")]
            assert_match(*results, 1e-3 if offset else "rounding")
        report["operators"] = set(op_counts(onnx.load(tmp_path / "out.onnx"))) - {"nodes"}
        return report

    return run


def remarks(report, name, kind):
    return next(each for each in report["passes"] if each["name"] == name)[kind]


def codes(report, name="lower"):
    return [remark["code"] for remark in remarks(report, name, "declined")]


def test_optimizing_makes_no_operator_that_the_target_lacks(without):
    text = "g (float[2,8] x, float[8,4] w_k, float[4] w_b) => (float[2,4] y) { t = MatMul (x, w_k)  y = Add (t, w_b) }"
    assert without("Erf", text, "-O")["operators"] == {"Gemm"}
    report = without("Gemm", text, "-O")
    assert (report["operators"], codes(report, "fold-affine")) == ({"MatMul", "Add"}, ["target"])


def test_a_rule_of_a_pass_that_is_off_lowers_only_what_is_rejected(without):
    text = "g (float[2,8] x) => (float[2,8] y) { y = Sum (x, x, x) }"
    assert without("Erf", text)["operators"] == {"Sum"}
    report = without("Sum", text)
    assert report["operators"] == {"Add"}
    assert [remark["rule"] for remark in remarks(report, "lower", "rewrites")] == ["sum-to-add"]
    assert report["fidelity"] == "exact"
    assert without("Sum", text, "--no-sum-to-add")["operators"] == {"Sum"}


def test_rules_chain_until_the_target_has_the_result(without):
    assert without("HardSwish", HARD_SWISH)["operators"] == {"HardSigmoid", "Mul"}
    report = without("HardSwish HardSigmoid", HARD_SWISH, opset=18)
    assert report["target"]["verdict"] == "runs"
    assert "HardSigmoid" not in report["operators"]


def test_nothing_changes_unless_fewer_nodes_are_rejected(without):
    report = without("HardSwish Mul", HARD_SWISH)
    assert (report["operators"], codes(report)) == ({"HardSwish"}, ["still-rejected"])


def test_an_operator_without_another_form_is_named(without):
    assert codes(without("Sin", "g (float[2,8] x) => (float[2,8] y) { y = Sin (x) }")) == ["no-rule"]


def test_a_body_that_needs_a_later_opset_is_declined(without):
    text = "g (float[2,8] x) => (float[1,8] y) { y = ReduceL1 <axes = [0]> (x) }"
    assert without("ReduceL1", text, "--skip-rule", "reduce-to-sum", opset=17)["operators"] == {"ReduceL1"}


@pytest.mark.parametrize("opset", [17, 18])
def test_a_norm_keeps_its_digits_under_a_large_mean(without, opset):
    assert "LayerNormalization" not in without("LayerNormalization", LAYER_NORM, opset=opset, offset=1000)["operators"]


def test_a_norm_whose_statistics_are_read_stays(without):
    text = LAYER_NORM.replace("y) { y =", "y, float[2,1] mean) { y, mean =")
    assert codes(without("LayerNormalization", text)) == ["statistics-in-use"]


@pytest.mark.parametrize("operator", ["HardSwish", "Neg"], ids=["float-inner-edge", "float-constant"])
def test_a_quantized_unit_stays_quantized(without, operator):
    text = f"""g (float[2,8] x) => (float[2,8] y) <float s = {{0.1}}, uint8 z = {{128}}> {{
        q = QuantizeLinear (x, s, z)  d = DequantizeLinear (q, s, z)  h = {operator} (d)
        r = QuantizeLinear (h, s, z)  y = DequantizeLinear (r, s, z) }}"""
    assert codes(without(operator, text)) == ["quantized"]


def test_a_subgraph_is_lowered(without):
    text = """g (float[2,8] x) => (float[2,8] y) <float zero = {0}> {
        s = ReduceSum <keepdims = 0> (x)  c = Less (s, zero)
        y = If (c) <then_branch = a () => (float[2,8] t) { t = HardSwish (x) },
                    else_branch = b () => (float[2,8] e) { e = Softsign (x) }> }"""
    assert without("HardSwish Softsign", text)["target"]["verdict"] == "runs"


def test_no_lower_is_answered_with_a_fix_that_was_tried(without):
    (finding,) = without("HardSwish", HARD_SWISH, "--no-lower")["target"]["findings"]
    assert (finding["fix"], finding["fix_frees"]) == ("--lower", 1)


def test_no_fix_is_offered_that_frees_nothing(rewrite):
    text = "g (float[4] x) => (int64[4] y) { i = Cast <to = 7> (x)  y = Mul (i, i) }"
    findings = rewrite(text, "--target", "webgpu", "--no-narrow-int64")["target"]["findings"]
    assert [finding["fix"] for finding in findings if "Mul" in finding["operators"]] == [None]


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["--max-outputs", "6"], 1)])
def test_a_limit_that_would_harm_the_target_fails_only_if_it_was_asked_for(rewrite, profile, flags, status):
    path = lacking(profile, "Split", "Slice")
    text = "g (float[8] x) => (float[8] y) { $p*8 = Split (x)  y = Concat <axis = 0> ($p*-8) }"
    assert codes(rewrite(text, "--target", path, *flags, status=status), "split-tree") == ["target"]


@pytest.mark.parametrize(
    ("operator", "element"),
    [("ReduceL2", "int32"), ("ReduceL2", "double"), ("ReduceL2", "float16"), ("Shrink", "int32")],
)
def test_a_body_is_not_used_for_a_type_that_it_gets_wrong(rewrite, profile, operator, element):
    text = f"g ({element}[4] x) => ({element}[?] y) {{ y = {operator} (x) }}"
    assert codes(rewrite(text, "--target", lacking(profile, operator), opset=18)) == ["inexact-body"]


def test_a_chain_takes_the_rule_whose_operators_the_target_has(without):
    assert (
        "Clip"
        in without("Softplus Relu Max", "g (float[2,8] x) => (float[2,8] y) { y = Softplus (x) }", opset=18)[
            "operators"
        ]
    )


def test_an_empty_remainder_in_a_body_is_dropped(rewrite):
    text = (
        "g (float[1,2,3,8] x, float[1,3,4] c, float[1,3,4] s) => (float[1,2,3,8] y) { y = RotaryEmbedding (x, c, s) }"
    )
    assert rewrite(text, "--target", "coreml", "--verify", opset=23)["target"]["verdict"] == "runs"


def test_no_fix_is_offered_that_the_runtime_would_not_load(rewrite, profile):
    text = "g (uint64[4] x) => (uint64[4] y) <uint64 a = {0}, uint64 b = {1}> { y = Clip (x, a, b) }"
    report = rewrite(text, "--target", lacking(profile, "Clip"), opset=18)
    assert codes(report) == ["runtime-load"]
    assert [finding["fix"] for finding in report["target"]["findings"]] == [None]


def test_a_users_rule_in_a_chain_gets_the_blame(tool, save, profile):
    rules = profile('format 1 rule mine "Wrong" kind lower match { y = Erf (x) } replace { y = Tanh (x) }', "my.rules")
    source = save("g (float[2,8] x) => (float[2,8] y) { y = Gelu (x) }", 20)
    done = tool(
        source, "--dry-run", "--target", lacking(profile, "Gelu", "Erf"), "--rules", rules, "--verify", status=4
    )
    assert "--skip-rule mine" in done.stderr


@pytest.mark.parametrize(("name", "status"), [("drop-identity", 2), ("huge", 0)])
def test_a_users_rule_takes_no_built_in_name_and_no_number_that_overflows(tool, save, profile, name, status):
    rules = profile(
        f'format 1 rule {name} "Scale" match {{ y = Abs (x) }} replace {{ y = Mul (x, 100000) }}', "my.rules"
    )
    done = tool(
        save("g (float16[2] x) => (float16[2] y) { y = Abs (x) }"), "--dry-run", "--rules", rules, status=status
    )
    assert "built-in rule" in done.stderr if status else "unfit-number" in done.stdout


@pytest.mark.parametrize(("severity", "refusals"), [("falls-back", ["idiom"]), ("fails", [])])
def test_a_part_of_an_idiom_is_lowered_only_if_it_would_fail(rewrite, profile, severity, refusals):
    path = profile(f'format = 1\n[[operators]]\nnames = ["Pow"]\nsupported = false\nseverity = "{severity}"')
    text = """g (float[2,8] x) => (float[2,8] y) <float two = {2}, float eps = {1e-5}> {
        p = Pow (x, two)  m = ReduceMean <axes = [1]> (p)  a = Add (m, eps)  s = Sqrt (a)  y = Div (x, s) }"""
    assert codes(rewrite(text, "--target", path)) == refusals


def test_a_repair_for_the_runtime_adds_nothing_that_the_target_lacks(without):
    text = "g (float[2,8] x) => (bool[2,8] y) { i = Cast <to = 6> (x)  c = Identity (i)  y = Cast <to = 9> (c) }"
    assert without("Abs", text, "-O")["target"]["verdict"] == "runs"


def test_a_repair_for_the_runtime_needs_no_int64(same, profile):
    path = profile('format = 1\n[limits]\ntypes = ["float", "bool"]')
    text = "g (float[2,8] x) => (bool[2,8] y) { i = Cast <to = 7> (x)  c = Identity (i)  y = Cast <to = 9> (c) }"
    assert not remarks(same(text, "--target", path, "-O", "--no-lower"), "simplify", "declined")


@pytest.mark.parametrize(("lacking", "refusals"), [("Gemm", []), ("Gemm Max", ["runtime-optimizer"])])
def test_gemm_with_a_quantized_weight_does_not_come_to_round_its_data(without, lacking, refusals):
    text = """g (float[2,8] x) => (float[2,1] y) <uint8[1,8] q = {7,4,6,13,14,13,1,2}, float s = {0.03}> {
        w = DequantizeLinear (q, s)  y = Gemm <alpha = 0.5, transB = 1> (x, w) }"""
    assert codes(without(lacking, text)) == refusals
