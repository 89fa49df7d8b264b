"""Inner values show what the outputs hide, and explain what rounding does to them."""

import json

import numpy as np
import pytest

HEAD = "g (float[N,16] x, float[16,16] w_a, float[16] p_k) => (float[N,16] y)"
SATURATED = HEAD + "<float big = {1e6}> {h = MatMul(x, w_a) v = @ e = Exp(v) s = Add(e, big) y = Tanh(s)}"
LAYER, FOLDED = "t = MatMul(x, w_a) v = Mul(t, p_k)", "w = Mul(w_a, p_k) v = MatMul(x, w)"
WIDE = "g (float[1024,64] x, float[64,64] w_a, float[64] p_k) => "
PIXELS = WIDE + """(uint8[1024,64] y) <float k = {255}> {@ s = Sigmoid(v) m = Mul(s, k) y = Cast<to = 2>(m)}"""
CHAOTIC = WIDE + """(float[1024,64] y) <float k = {3000}> {@ m = Mul(v, k) y = Sin(m)}"""
RULE = 'format 1\nrule wrong "Halve" match { y = Mul (x, k) } where constant (k) replace { y = Add (x, k) }'


def test_difference_behind_a_saturated_output_is_found(verify):
    result = verify(SATURATED.replace("@", "Mul(h, p_k)"), SATURATED.replace("@", "Add(h, p_k)"), status=1)
    assert result["first_differing_value"] == "v"
    assert result["outputs"][0]["bit_identical"]


def test_value_is_named_with_its_rule(tool, save, tmp_path):
    (tmp_path / "my.rules").write_text(RULE)
    source = save("in.onnx", SATURATED.replace("@", "Mul(h, p_k)"))
    done = tool(source, "--dry-run", "--rules", tmp_path / "my.rules", "--verify", "--report", "-", status=4)
    verification = json.loads(done.stdout)["verification"]
    assert (verification["first_differing_value"], verification["first_differing_rule"]) == ("v", "wrong")


def test_output_that_differs_names_the_first_value(verify):
    text = HEAD + "{a = Abs(x) b = @(a) c = Exp(b) y = Neg(c)}"
    assert (
        "first value that differs is 'b'"
        in verify(text.replace("@", "Sin"), text.replace("@", "Cos"), status=1)["reason"]
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("t = MatMul(x, w_a) u = Mul(t, p_k) y = Tanh(u)", "w = Mul(w_a, p_k) t = MatMul(x, w) y = Tanh(t)"),
        ("m = ReduceMax<axes = [1]>(x) t = Sub(x, m) y = Softmax(t)", "t = Identity(x) y = Softmax(t)"),
    ],
    ids=["made-up-for", "ignored"],
)
def test_name_that_means_something_else_is_shown_and_no_fault(verify, first, second):
    assert verify(f"{HEAD} {{{first}}}", f"{HEAD} {{{second}}}")["first_differing_value"] == "t"
    verify(f"{HEAD} {{{first}}}", f"{HEAD} {{{second}}}", "--trust-names", status=1)


def test_nothing_is_verified_by_constant_outputs_alone(verify):
    result = verify(HEAD + "{y = Sub(x, x)}", HEAD + "<float z = {0}> {y = Mul(x, z)}", status=3)
    assert "--test-data" in result["error"]
    constant = SATURATED.replace("@", "Mul(h, p_k)")
    assert verify(constant, constant)["inner_values"] > 0


def test_zeros_are_not_the_rounding_of_small_numbers(verify):
    text = HEAD + "<float k = {@}> {a = Sin(x) b = Cos(a) t = Tanh(b) u = Add(t, k) y = Sub(u, t)}"
    assert "all zeros" in verify(text.replace("@", "1.2e-7"), text.replace("@", "0"), status=1)["reason"]


def test_branch_that_never_ran_is_named(verify):
    text = """g (float[N,16] x) => (float[N,16] y) <float k = {1e9}> {s = ReduceSum<keepdims = 0>(x) c = Greater(s, k)
        [rare] y = If(c) <then_branch = t () => (float[N,16] a) {a = Abs(x)},
                          else_branch = e () => (float[N,16] b) {b = Neg(x)}>}"""
    assert verify(text, text)["branches_not_run"] == ["the then branch of 'rare'"]


def test_bound_follows_each_outputs_own_path(verify):
    text = "g (float[N,8] x) => (float[N,8] y, float16[N,8] h) <float k = {@}> {y = Mul(x, k) h = Cast<to = 10>(x)}"
    verify(text.replace("@", "1"), text.replace("@", "1.005"), status=1)


def test_step_of_a_pixel_is_judged_by_what_is_before_it(verify):
    original, folded = PIXELS.replace("@", LAYER), PIXELS.replace("@", FOLDED)
    (output,) = verify(original, folded)["outputs"]
    assert (output["max_absolute_error"], output["explained_by"]) == (1, "step")
    verify(original, folded.replace("y = Cast<to = 2>(m)", "r = Round(m) y = Cast<to = 2>(r)"), status=1)
    verify(original, folded.replace("255", "254.9"), status=1)


def test_step_needs_no_shared_name(verify):
    renamed = PIXELS.replace("@", FOLDED).replace("v", "v2").replace("(s,", "(s2,").replace("s =", "s2 =")
    verify(PIXELS.replace("@", LAYER), renamed.replace("m =", "m2 =").replace("(m)", "(m2)"))


def test_near_tie_of_an_argmax(verify, tmp_path):
    text = "g (float[N,2] x) => (int64[N,1] y) <float[2] k = {3, 7}, float[2] i = {3, 7}> {@ y = ArgMax<axis = 1>(v)}"
    np.savez(tmp_path / "ties.npz", x=np.linspace(0.1, 1, 200, dtype=np.float32)[:, None].repeat(2, 1))
    pair = text.replace("@", "v = Abs(x)"), text.replace("@", "m = Mul(x, k) v = Div(m, i)")
    assert verify(*pair, "--test-data", tmp_path / "ties.npz")["outputs"][0]["explained_by"] == "step"
    verify(
        pair[0],
        pair[1].replace("ArgMax<", "ArgMax<select_last_index = 1, "),
        "--test-data",
        tmp_path / "ties.npz",
        status=1,
    )


def test_sensitive_output_is_held_to_its_own_rounding(verify):
    original, folded = CHAOTIC.replace("@", LAYER), CHAOTIC.replace("@", FOLDED)
    assert verify(original, folded)["outputs"][0]["explained_by"] == "sensitivity"
    verify(original, folded.replace("3000", "3000.3"), status=1)


def test_fold_that_loses_digits_is_no_rounding(verify):
    head = "g (float[N,16] x, float[16,16] w_a) => (float[N,16] y) <float[16] m = {$100000*16}>"
    verify(
        head + "{c = Sub(x, m) y = MatMul(c, w_a)}",
        head + "{b = MatMul(m, w_a) t = MatMul(x, w_a) y = Sub(t, b)}",
        status=1,
    )


def test_empty_output_is_not_verified_by_what_comes_before(verify):
    text = """g (float[N,16] x) => (float[?] y) <float k = {2}, int64[1] f = {-1}> {
        s = Sin(x) r = Reshape(s, f) c = Greater(r, k) b = Compress(r, c) y = @(b)}"""
    verify(text.replace("@", "Abs"), text.replace("@", "Neg"), status=3)


def test_changed_step_is_no_rounding_in_float16(verify):
    text = """g (float16[N,16] x) => (float16[N,16] y) <float k = {500}> {
        a = Cos(x) h = Cast<to = 10>(k) m = Mul(a, h) y = @(m)}"""
    verify(text.replace("@", "Round"), text.replace("@", "Floor"), status=1)


def test_mask_that_passes_through_float16_loosens_nothing(verify):
    text = """g (float[N,8] x, bool[N,8] keep) => (float[N,8] y) <float k = {@}> {
        h = Cast<to = 10>(keep) f = Cast<to = 1>(h) m = Mul(x, f) y = Mul(m, k)}"""
    verify(text.replace("@", "1"), text.replace("@", "1.005"), status=1)


def test_large_values_are_tried_under_float16_too(tool, save, tmp_path):
    (tmp_path / "my.rules").write_text(
        'format 1 rule wrong "Drop" match { y = Min (x, 6) } replace { y = Identity (x) }'
    )
    text = """g (float[1,3,8,8] x) => (float[1,3,8,8] y) <float k = {0.1}, float m = {6}> {
        a = Abs(x) s = Mul(a, k) y = Min(s, m)}"""
    tool(save("in.onnx", text), "--dry-run", "--rules", tmp_path / "my.rules", "--float16", "--verify", status=4)


def test_ranks_of_near_ties_may_change_in_float16(tool, save):
    text = """g (float[1,64] x, float[64,2048] w_a) => (float[1,50] y, int64[1,50] i)
        <int64[1] k = {50}, float f = {0.03}> {
        t = MatMul(x, w_a) m = Mul(t, f) s = Sigmoid(m) v, i = TopK(s, k) y = GatherElements<axis = 1>(t, i)}"""
    assert "before a step" in tool(save("in.onnx", text), "--dry-run", "--float16", "--verify").stdout


def test_difference_that_a_clip_removes_is_only_shown(verify):
    text = HEAD + "<float low = {0}, float high = {6}> {h = MatMul(x, w_a) t = @ y = Clip(t, low, high)}"
    result = verify(text.replace("@", "Relu(h)"), text.replace("@", "Min(h, high)"))
    assert result["first_differing_value"] == "t"


@pytest.mark.parametrize(("shift", "status"), [("Sub(m, eps)", 1), ("Add(eps, m)", 0), ("Sub(m, minus)", 0)])
def test_epsilon_that_rounding_hides_is_compared(verify, shift, status):
    text = HEAD + "<float eps = {1e-9}, float minus = {-1e-9}> {m = Exp(x) v = @ y = Sqrt(v)}"
    result = verify(text.replace("@", "Add(m, eps)"), text.replace("@", shift), "--trust-names", status=status)
    assert result["first_differing_value"] == ("v" if status else None)
