"""Every rule of rules/ does what the cases beside it say."""

import re

import pytest

from tests.rules.cases import assert_same_numbers, read_rules, same_words
from tests.rules.expressions import inline_steps
from tests.support.tool import ROOT

FILES = sorted((ROOT / "rules").glob("*.rules"))
RULES = [rule for path in FILES for rule in read_rules(path.read_text())]
CASES = [pytest.param(rule, case, id=f"{rule.name}-{index}") for rule in RULES for index, case in enumerate(rule.cases)]


def operators_in(case):
    return set(re.findall(r"\b([A-Z]\w*) [(<]", case.after or ""))


@pytest.mark.parametrize(("rule", "case"), CASES)
def test_case(rewrite, target_with, rule, case):
    flags = ["--only", "simplify"]
    if rule.is_lowering:  # The target has what the rule's replacements need, and nothing else.
        flags = ["--only", "lower", "--target", target_with(*set().union(*map(operators_in, rule.cases)))]
    result = rewrite(case.before, *flags, opset=case.opset)
    fired = rule.name in result.remarks("rewrites", "rule")
    assert fired == (case.after is not None)
    if fired:
        assert same_words(result.text, inline_steps(case.after)), result.text
        assert_same_numbers(result.source, result.path, rule.is_exact)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_rule_has_a_case_and_fits_its_pass(rule):
    assert any(case.after for case in rule.cases)
    assert rule.is_exact or rule.is_lowering, "simplify is exact"


def test_files_pass_the_checks_that_a_users_files_get(rewrite, tmp_path):
    for path in FILES:
        (tmp_path / path.name).write_text(path.read_text().replace("\nrule ", "\nrule my-"))
    flags = [word for path in FILES for word in ("--rules", tmp_path / path.name)]
    result = rewrite("g (float[2] x) => (float[2] y) { a = Abs (x)  y = Abs (a) }", *flags)
    assert result.text == "y = Abs (x)"


def test_lowering_rules_chain(rewrite, target_with):
    target = target_with("Abs", "Add", "Div", "Exp", "Less", "Log", "Max", "Mul", "Where")
    result = rewrite("g (float[64] x) => (float[64] y) { y = Softplus (x) }", "--target", target, opset=13)
    assert result.text.startswith("y = Add (Max (x, 0), Where (Less (Exp (Mul (Abs (x), -1)), 0.01),")
    assert_same_numbers(result.source, result.path, is_exact=False)


def test_lowering_that_gains_nothing_is_declined(rewrite, target_with):
    result = rewrite("g (float[2] x) => (float[2] y) { y = Neg (x) }", "--target", target_with("Add"))
    assert result.text == "y = Neg (x)"
    assert result.remarks("declined", "code") == ["still-rejected"]
