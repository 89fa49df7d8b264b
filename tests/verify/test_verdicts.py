"""`verify A B` passes honest rounding and catches wrong rewrites."""

import pytest

PLAIN = "g (float[N,8] x) => (float[N,8] y)"
BRANCHES = "<then_branch = t () => (float[N,8] a) {a = Abs(x)}, else_branch = e () => (float[N,8] b) {b = @(x)}>"

# A model with a gap, what fills it in the original, and what in the wrong rewrite.
WRONG = {
    "scale": (PLAIN + " <float k = {@}> {y = Mul(x, k)}", "1.0", "1.001"),
    "small-values": (PLAIN + " <float k = {@}> {y = Mul(x, k)}", "1e-12", "2e-12"),
    "beside-a-huge-value": (PLAIN + " <float[8] k = {1e9,1,1,1,1,1,1,@}> {y = Mul(x, k)}", "1", "1.01"),
    "clipped-above": (PLAIN + " <float k = {@}> {y = Min(x, k)}", "6.0", "100.0"),
    "clipped-below": (PLAIN + " <float k = {@}> {y = Max(x, k)}", "-6.0", "-100.0"),
    "image-named-like-a-mask": ("g (float[8,8] masked) => (float[8,8] y) {y = @(masked)}", "Identity", "Transpose"),
    "further-input": ("g (float[8] x@) => (float[8] y) {y = Relu(x)}", "", ", float unread"),
    "small-channel": ("g (float[64,2,N] x) => (float[64,2,N] y) <float[2,1] k = {1e3,@}> {y = Mul(x, k)}", "1", "1.01"),
    "nan": (PLAIN + " {a = @(x) y = Sqrt(a)}", "Identity", "Abs"),
    "infinity": (PLAIN + " <float k = {@}> {a = Sin(x) y = Div(a, k)}", "0.0", "1e-30"),
    "shape": ("g (float[N,8] x) => (float[A,B] y) {y = Flatten<axis = @>(x)}", "1", "2"),
    "batch-baked-in": ("g (float[N,8] x) => (float[A,8] y) <int64[2] s = {@,8}> {y = Reshape(x, s)}", "-1", "1"),
    "large-integer": (
        "g (int64[4] x) => (int64[4] y) <int64 k = {@}> {y = Add(x, k)}",
        "4611686018427387904",
        "4611686018427387905",
    ),
    "else-branch": ("g (float[N,8] x, bool c) => (float[N,8] y) {y = If(c) " + BRANCHES + "}", "Neg", "Relu"),
    "branch-on-a-number": (
        "g (float[N,8] x, int64 n) => (float[N,8] y) <int64 k = {4711}> {e = Equal(n, k) c = Not(e) y = If(c) "
        + BRANCHES
        + "}",
        "Neg",
        "Relu",
    ),
    "default-baked-in": (
        "g (float[N,8] x, float d) => (float[N,8] y) <float d = {2}, float k = {2}> {y = Mul(x, @)}",
        "d",
        "k",
    ),
    "mask-dropped": ("g (float[N,8] x, float[N,8] mask) => (float[N,8] y) {y = @}", "Mul(x, mask)", "Identity(x)"),
    "output-renamed": ("g (float[8] x) => (float[8] @) {@ = Relu(x)}", "y", "z"),
    "sequence": ("g (float[8] x) => (seq(float[8]) y) {n = Neg(x) y = SequenceConstruct(x, @)}", "n", "x"),
    "sequence-input": ("g (seq(float[8]) x) => (float[8] y) <int64 k = {@}> {y = SequenceAt(x, k)}", "0", "1"),
    "string": ("g (float[8] x) => (string[8] y) {a = @(x) y = Cast<to = 8>(a)}", "Abs", "Neg"),
    "optional": ("g (float[8] x) => (optional(float[8]) y) {a = @(x) y = Optional(a)}", "Abs", "Neg"),
    "map": (
        '<ir_version: 10, opset_import: ["" : 17, "ai.onnx.ml" : 3]> g (float[N,2] x) => (seq(map(int64, float)) y)'
        " {y = ai.onnx.ml.ZipMap<classlabels_int64s = [1, @]>(x)}",
        "2",
        "3",
    ),
    "two-bit-integers": (
        '<ir_version: 13, opset_import: ["" : 25]> g (float[64] x) => (int2[64] y) {a = @(x) y = Cast<to = 26>(a)}',
        "Ceil",
        "Floor",
    ),
    "random-merged": (PLAIN + " {a = RandomNormalLike(x) b = RandomNormalLike(x) y = Sum(x, a, @)}", "b", "a"),
}


def scaled(factor):
    return WRONG["scale"][0].replace("@", factor)


@pytest.mark.parametrize(("text", "right", "wrong"), WRONG.values(), ids=WRONG)
def test_wrong_rewrite_is_caught(verify, text, right, wrong):
    original = text.replace("@", right)
    assert verify(original, original)["bit_identical"]
    assert verify(original, text.replace("@", wrong), status=1)["status"] == "mismatch"


@pytest.mark.parametrize("kind", ["float", "double", "float16"])
def test_honest_rounding_passes(verify, kind):
    head = f"g ({kind}[N,64] x, {kind}[64,64] w_a, {kind}[64] p_k) => ({kind}[N,64] y)"
    result = verify(head + "{t = MatMul(x, w_a) y = Mul(t, p_k)}", head + "{t = Mul(w_a, p_k) y = MatMul(x, t)}")
    assert (result["status"], result["bound"]) == ("passed", "rounding")
    assert result["outputs"][0]["cosine_similarity"] > 0.9999


def test_honest_rounding_passes_where_most_channels_are_dead(verify):
    head = "g (float[512,64] x, float[64,3] w_a) => (float[512,3] y) <float[3] k = {1e-8, 1e-8, 0.7}>"
    verify(head + "{t = MatMul(x, w_a) y = Mul(t, k)}", head + "{t = Mul(w_a, k) y = MatMul(x, t)}")


def test_size_that_only_the_second_model_fixes_gets_a_warning(verify):
    text = PLAIN + "{y = Relu(x)}"
    (warning,) = verify(text, text.replace("[N,", "[1,"))["warnings"]
    assert "more sizes of 'x'" in warning


def test_integer_divisor_is_never_zero(verify):
    """The runtime would crash. Smaller integers are tried once the Reshape has failed."""
    text = "g (int64[N] x, int64 d) => (int64[8,8] y) <int64[2] s = {8,8}> {q = Div(x, d) y = Reshape(q, s)}"
    assert verify(text, text)["bit_identical"]


def test_tolerances_override_the_bound(verify):
    result = verify(scaled("1.0"), scaled("1.01"), "--rtol", "0.02")
    assert result["bound"] == "custom"
    assert result["outputs"][0]["max_relative_error"] == pytest.approx(0.01, rel=1e-3)
    verify(scaled("1.0"), scaled("1.01"), "--atol", "0.08")  # inputs stay below 8
    verify(scaled("1.0"), scaled("1.01"), "--atol", "0.06", status=1)
    verify(scaled("1.0"), scaled("1.000001"), "--atol", "0", "--rtol", "0", status=1)


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ("{y = Identity(x)}", "equal to an input"),
        ("{a = Sin(x) y = Sub(a, a)}", "constant"),
        ("<float k = {1e-6}> {y = Mul(x, k)}", "near zero"),
    ],
)
def test_weak_output_gets_a_warning(verify, body, word):
    (warning,) = verify(PLAIN + body, PLAIN + body)["warnings"]
    assert word in warning


def test_original_that_cannot_load_is_never_a_pass(verify):
    text = '<ir_version: 10, opset_import: ["" : 17, "acme" : 1]>' + PLAIN + "{y = acme.Thing(x)}"
    result = verify(text, text, status=3)
    assert result["status"] == "not-verified"
    assert "nothing was verified" in result["error"]
    assert "--custom-ops" in result["error"]
