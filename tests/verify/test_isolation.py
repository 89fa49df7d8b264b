"""Models run in a child process, as users run them, and for a limited time."""

import json

import pytest

DIVIDES = "g (int64[4] x) => (int64[4] y) {z = @(x, x) y = Div(x, z)}"
LOOP = """g (float[4] x, float[1] speed) => (float[4] y) <float k = {1e12}, float one = {1}> {
    @  n = Mul(t, k)  a = Add(n, one)  trips = Cast<to = 7>(a)
    y = Loop(trips, , x)
        <body = b (int64 i, bool c, float[4] s) => (bool d, float[4] r) {d = Identity(c) r = Sin(s)}>}"""


def test_crash_is_reported(verify):
    crashes, right = DIVIDES.replace("@", "Sub"), DIVIDES.replace("@", "Add")
    assert "does not run" in verify(crashes, right, status=3)["error"]
    assert "does not run" in verify(right, crashes, status=1)["reason"]


def test_run_that_never_ends_meets_the_limit(verify):
    endless = LOOP.replace("@", "t = Exp(speed)")
    assert "--test-timeout" in verify(endless, endless, "--test-timeout", "1", status=3)["error"]
    brief = LOOP.replace("@", "t = Sub(speed, speed)")
    assert "does not finish" in verify(brief, endless, "--test-timeout", "1", status=1)["reason"]


def test_other_inputs_are_tried_when_a_model_runs_away(verify):
    text = LOOP.replace("@", "l = Abs(speed) g = Log(l) t = Abs(g)")
    assert verify(text, text, "--test-timeout", "1")["bit_identical"]


def test_default_sessions_are_compared(verify):
    """The optimizer turns (1 / x) * y into y / x, for integers too."""
    text = "g (int64[8] x, int64[8] z) => (int64[8] y) <int64 one = {1}> {r = Div(one, x) @}"
    result = verify(text.replace("@", "a = Abs(r) y = Mul(a, z)"), text.replace("@", "y = Mul(r, z)"), status=1)
    assert result["reason"].startswith("in a default session")


@pytest.mark.parametrize("pin", ["--dim=N=2", "--input-shape=x:2,8"])
def test_pin_that_was_asked_for_gets_no_warning(tool, save, pin):
    source = save("in.onnx", "g (float[N,8] x) => (float[N,8] y) {y = Sin(x)}")
    assert (
        json.loads(tool(source, "--dry-run", pin, "--verify", "--report", "-").stdout)["verification"]["warnings"] == []
    )
