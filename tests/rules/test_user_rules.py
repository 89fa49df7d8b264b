"""--rules: its files, its mistakes, rules that never settle, and what is promised of the result."""

import onnx
import pytest

from tests.rules.cases import read_rules, same_words
from tests.support.manual import blocks
from tests.support.text_models import build_model
from tests.support.tool import ROOT

GRAPH = "g (float[8] x) => (float[8] y) { a = Neg (x)  y = Add (a, a) }"
HEAD = 'format 1\nrule mine "A rule"\n'
DOUBLE = "match { y = Add (x, x) }\nreplace { y = Mul (x, 2) }\n"
MANUAL = blocks(ROOT / "docs/passes/user-rules.md", "rules")


@pytest.fixture
def failure(tool, rule_file, tmp_path):
    """The message of a run that writes nothing."""

    def run(text, *flags, status=2, graph=GRAPH):
        onnx.save(build_model(graph), tmp_path / "in.onnx")
        done = tool(
            "in.onnx", "out.onnx", "--rules", rule_file(text).name, *flags, status=status, cwd=tmp_path, timeout=60
        )
        assert not (tmp_path / "out.onnx").exists()
        return " ".join(done.stderr.split())

    return run


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "has to start with 'format 1'"),
        ("# Mine\nformat 2", 2, "reads only format 1"),
        ("format 1\nrule mine\n" + DOUBLE, 3, "summary in quotes"),
        ('format 1\nrule mine "A rule\n' + DOUBLE, 2, "no closing quote"),
        (HEAD, 2, "has no 'match'"),
        (HEAD + "kind fuse", 3, "optimize or lower"),
        (HEAD + "match { y = Neg (x) }\n\n", 3, "the file ends"),
        (HEAD + "match { y = Neg (x)\nreplace { y = x }", 4, "'}'"),
        (HEAD + "match { }", 3, "no node"),
        (HEAD + "match {\na = Abs (x)\ny = Neg (x) }", 4, "nothing in the pattern reads 'a'"),
        (HEAD + "match { y = Neg (a)\na = Abs (y) }", 4, "read before it is defined"),
        (HEAD + "match { y = Neg (Constant ()) }", 3, "cannot hold a Constant"),
        (HEAD + "match {\ny = Rleu (x) } replace { y = x }", 4, "no operator 'Rleu'"),
        (HEAD + "match { y = Elu <alfa = 1.0> (x) } replace { y = x }", 3, "It has alpha"),
        (HEAD + "match { y = Elu\n<alpha 1.0> (x) }", 4, "ONNX's text syntax"),
        (HEAD + "match { y = If <then_branch = g () => () {}> (x) }", 3, "has to be a number"),
        (HEAD + "match { y = " + "Neg (" * 100_000, 3, "over 256 nodes"),
        (HEAD + "match { y = Neg (x) }\nwhere big (x)", 4, "expected a condition"),
        (HEAD + "match { y = Neg (x) }\nwhere rank (z) == 1", 4, "no value 'z'"),
        (HEAD + "match { y = Neg (x) }\nwhere rank (x) = 1", 4, "expected =="),
        (HEAD + "match { y = Neg (x) }\nwhere type (x) == float32", 4, "no type 'float32'"),
        (HEAD + "match { y = Elu (x) }\nwhere @alpha > 1", 4, "no '@alpha'"),
        (HEAD + "match { y = Neg (x) }\nreplace { z = Abs (x) }", 4, "has to define 'y'"),
        (HEAD + "match { y = Neg (x) }\nreplace {\ny = Abs (z) }", 5, "'z' is not defined"),
        (HEAD + "match { y = Neg (x) }\nreplace { y = Abs (y) }", 4, "'y' is not defined"),
        (HEAD + "match { y = Neg (x) }\nreplace { x = Abs (x)  y = Abs (x) }", 4, "Use another name"),
        (HEAD + "match { y = Neg (x) }\nreplace { y = trt.Plugin (x) }", 4, "import trt 1"),
        (HEAD + "match { y = com.microsoft.QuikGelu (x) } replace { y = x }", 3, "Did you mean 'QuickGelu'"),
        (HEAD + "match { y = com.microsft.Gelu (x) } replace { y = x }", 3, "Did you mean 'com.microsoft'"),
        (HEAD + "match { y = Neg (x) }\nreplace { y = Add (x) }", 4, "Add needs 2 inputs"),
        (HEAD + "match { y = Neg (x, z) } replace { y = x }", 3, "Neg has no input number 2"),
        (HEAD + "match { y = Neg (x) }\nreplace { y = Elu <alpha = 1> (x) }", 4, "of the kind float"),
        (HEAD + DOUBLE + 'rule mine "Again"\n' + DOUBLE, 5, "already, at my.rules:2"),
        ((HEAD + DOUBLE).encode("utf-16"), 1, "UTF-8"),
        ("\ufeff" + (HEAD + DOUBLE + "# Next\noops").replace("\n", "\r\n"), 6, "found 'oops'"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_mistake_names_its_line(failure, text, line, words):
    message = failure(text)
    assert f"my.rules:{line}: " in message
    assert words in message


@pytest.mark.parametrize(("path", "words"), [("absent.rules", "cannot read"), (".", "Name a rule file")])
def test_unreadable_file_is_a_usage_error(failure, path, words):
    assert words in failure(HEAD + DOUBLE, "--rules", path)


def test_files_add_up_and_may_come_from_windows(rewrite, rule_file):
    first = rule_file("\ufeff# Mine\r\n" + (HEAD + DOUBLE).replace("\n", "\r\n"))
    second = rule_file(
        'format 1 rule more "More" match { y = Mul (Neg (x), 2) } replace { y = Mul (x, -2) }', "b.rules"
    )
    assert rewrite(GRAPH, "--rules", first, "--rules", second).text == "y = Mul (x, -2)"


def test_rule_can_be_skipped(apply):
    assert apply(DOUBLE, GRAPH, "--skip-rule", "mine").text == "y = Add (Neg (x), Neg (x))"


BYSTANDER = 'rule bystander "Fires once" ' + DOUBLE


@pytest.mark.parametrize(
    "rule",
    [
        "match { y = Neg (x) } replace { y = Neg (x) }",
        "match { y = Neg (x) } replace { y = Neg (Neg (Neg (x))) }",
        "match { y = Neg (x) } replace { y = " + "Neg (" * 201 + "x" + ")" * 201 + " }",
        "match { y = Neg (x) } replace { y = Neg (Identity (x)) }",
    ],
    ids=["repeats", "grows", "explodes", "is-undone-by-simplify"],
)
@pytest.mark.parametrize("flags", [(), ("-O",)])
def test_rule_that_never_settles_is_named(failure, rule, flags):
    message = failure(f"{HEAD}{rule}\n{BYSTANDER}", *flags)
    assert "the rule 'mine' (my.rules:2) still fires" in message


def test_rules_that_undo_each_other_are_both_named(failure):
    message = failure(HEAD + DOUBLE + 'rule back "Back" match { y = Mul (x, 2) } replace { y = Add (x, x) }')
    assert "'mine' (my.rules:2) and 'back' (my.rules:5) still fire" in message


def test_rule_may_fire_on_every_node_of_a_large_model(apply):
    nodes = "  ".join(f"v{i + 1} = Add (v{i}, v{i})" for i in range(5000))
    result = apply(DOUBLE, f"g (float[2] v0) => (float[2] v5000) {{ {nodes} }}")
    assert {node.op_type for node in result.model.graph.node} == {"Mul"}


def test_result_is_unproven_until_it_is_verified(tool, apply, tmp_path):
    result = apply("fidelity exact " + DOUBLE, GRAPH)
    assert result.report["fidelity"] == "unproven"
    command = (result.source, result.path, "--rules", tmp_path / "my.rules")
    assert "unproven: " in tool(*command).stdout
    verified = tool(*command, "--verify").stdout
    assert "verified: " in verified
    assert "unproven: " not in verified


def test_verify_allows_rounding(apply):
    result = apply("match { y = Add (x, x) } replace { y = Div (Mul (x, 0.6), 0.3) }", GRAPH, "--verify")
    assert result.report["verification"]["bound"] == "rounding"


def test_verify_catches_a_wrong_rule(failure):
    assert "rounding bound" in failure(HEAD + DOUBLE.replace("2", "2.01"), "--verify", status=4)


def test_rule_that_does_not_fire_leaves_the_result_exact(apply):
    assert apply("match { y = Abs (x) } replace { y = x }", GRAPH).report["fidelity"] == "exact"


def test_lowering_rule_fires_only_on_what_the_target_rejects(apply, target_with):
    rule = "kind lower " + DOUBLE
    assert apply(rule, GRAPH, "--target", target_with("Neg", "Mul", "Add")).report["fidelity"] == "exact"
    lowered = apply(rule, GRAPH, "--target", target_with("Neg", "Mul"))
    assert (lowered.text, lowered.report["fidelity"]) == ("y = Mul (Neg (x), 2)", "unproven")


def test_lowering_rule_may_bring_in_a_plugin(apply, target_with):
    rule = "kind lower  import my.ops 1  match { y = Add (x, x) } replace { y = my.ops.Twice (x) }"
    result = apply(rule, GRAPH, "--target", target_with("Neg", "my.ops.Twice"))
    assert result.text == "y = my.ops.Twice (Neg (x))"
    onnx.checker.check_model(result.model)


def test_rule_does_not_harm_the_target(apply, target_with):
    assert apply(DOUBLE, GRAPH, "--target", target_with("Neg", "Add")).remarks("declined", "code") == ["target"]


@pytest.mark.parametrize("text", MANUAL, ids=lambda text: next(read_rules(text)).name)
def test_rule_of_the_manual(rewrite, rule_file, text):
    (rule,) = read_rules(text)
    assert rule.cases
    for case in rule.cases:
        flags = () if "trt.plugins" in text else ("--verify",)  # Only TensorRT can run its plugins.
        result = rewrite(case.before, "--rules", rule_file(text), *flags, opset=case.opset)
        assert same_words(result.text, case.after), result.text
        assert not result.report["warnings"]
        onnx.checker.check_model(result.model)


def test_rule_that_matches_nothing_is_named(tool, rule_file, tmp_path):
    onnx.save(build_model(GRAPH.replace("Add", "Mul")), tmp_path / "in.onnx")
    done = tool(tmp_path / "in.onnx", "--dry-run", "--rules", rule_file(HEAD + DOUBLE))
    assert "your rule 'mine' matched no node" in done.stdout + done.stderr
