"""What the check finds, and what it must not. tests/browser compares its verdicts with a browser."""

import onnx
import pytest

from tests.support.text_models import build_model, save_external

RESHAPE = """g (float[N, 6] x) => (float[?, ?] y) <int64[2] order = {1, 0}> {
    s = Shape (x)  t = Gather (s, order)  r = Reshape (x, t)  y = Relu (r) }"""
QDQ = """g (float[1, 4] x) => (float[1, 2] y) <float s = {0.1}, T z = {0}, T[4, 2] w = {$1*8}> {
    q = QuantizeLinear (x, s, z)  d = DequantizeLinear (q, s, z)  v = DequantizeLinear (w, s, z)
    m = MatMul (d, v)  r = QuantizeLinear (m, s, z)  y = DequantizeLinear (r, s, z) }"""
CUSTOM = """<ir_version: 10, opset_import: ["" : 17, "vendor" : 1]>
    g (float[2, 2] x) => (float[2, 2] y) { y = vendor.Blur (x) }"""


def relu(shape):
    return f"g (float[{shape}] x) => (float[{shape}] y) {{ y = Relu (x) }}"


def causes(target):
    return [(each["severity"], each["code"], each["fix"]) for each in target["findings"]]


def test_findings_are_grouped_by_cause(check):
    splits = " ".join(f"$p{i}_*8 = Split (x)" for i in range(5))
    target = check(
        f"g (float[8] x) => (float[?] y) {{ {splits}  c = Concat <axis = 0> ($p0_*8)  y = Sum (c, x) }}",
        "webgpu",
        status=1,
    )
    assert causes(target) == [
        ("fails", "bindings", "--target webgpu"),
        ("falls-back", "operator", "--target webgpu"),
        ("warning", "input-count", "--target webgpu --input-tree"),
    ]
    assert (target["findings"][0]["count"], target["findings"][0]["nodes"]) == (5, ["p0_0", "p1_0", "p2_0"])
    assert "1.22" in target["findings"][2]["detail"]


def test_fallback_is_a_warning_with_its_bytes(tool, check, save):
    text = (
        "g (float[1, 100] x, float[100, 3] w_k) => (float[1, 3] y) { a = Neg (x)  b = Round (a)  y = MatMul (b, w_k) }"
    )
    target = check(text, "webgpu")
    assert (target["verdict"], target["fallback_nodes"], target["cpu_transfer_bytes"]) == ("falls-back", 1, 800)
    assert target["largest_tensor"] == {"name": "w_k", "bytes": 1200}
    assert "1 node will fall back" in tool("check", save(text), "--target", "webgpu").stderr
    check(text, "webgpu", "--fail-on-fallback", status=1)


def test_sizes_follow_the_pins(check):
    text = "g (float[N, 10] x) => (float[N, 10] y) { a = Round (x)  y = Neg (a) }"
    assert check(text, "webgpu")["cpu_transfer_bytes"] is None
    assert check(text, "webgpu", "--dim", "N=3")["cpu_transfer_bytes"] == 120
    assert check(text, "webgpu", "--input-shape", "x:5,10")["largest_tensor"]["bytes"] == 200


@pytest.mark.parametrize(
    ("target", "text", "cause"),
    [
        ("coreml", relu("1, 1, 1, 1, 1, 2"), ("falls-back", "rank", None)),
        ("coreml", RESHAPE, ("falls-back", "non-constant-operand", "--dim N=N")),
        ("dla", relu("1, 8193, 1, 1"), ("falls-back", "dimension", None)),
        ("dla", relu("4097, 1, 1, 1"), ("falls-back", "dimension", None)),
        ("webnn", relu("0, 2"), ("falls-back", "empty-tensor", None)),
        ("webnn", RESHAPE, ("falls-back", "dynamic-input", "--dim N=N")),
        ("qnn", relu("?, 2"), ("fails", "dynamic-input", "--input-shape x:N,2")),
        ("qnn", "g (float[4] x) => (int64[1, ?] y) { y = NonZero (x) }", ("falls-back", "dynamic-shape", None)),
        (
            "qnn",
            "g (int64[4] x) => (int64[4] y) { y = Add (x, x) }",
            ("warning", "int64-as-int32", "--target qnn --narrow-io --assume-range x:MIN,MAX"),
        ),
        ("webgpu", relu("70000000"), ("warning", "tensor-size", None)),
        (
            "webgpu",
            "g (int64[4] x) => (int64[4] y) { y = Add (x, x) }",
            ("falls-back", "element-type", "--target webgpu --narrow-io --assume-range x:MIN,MAX"),
        ),
        ("webgpu", CUSTOM, ("fails", "custom-operator", None)),
        ("webnn", CUSTOM, ("fails", "custom-operator", None)),
        ("qnn", CUSTOM, ("falls-back", "operator", None)),
        (
            "webgpu",
            CUSTOM.replace("vendor", "com.microsoft").replace("Blur", "Inverse"),
            ("falls-back", "operator", None),
        ),
        (
            "qnn",
            "g (float[1, 2, 3, 3, 3] x, float[2] w_k) => (float[1, 2, 3, 3, 3] y)"
            "{ y = InstanceNormalization (x, w_k, w_k) }",
            ("falls-back", "rank", "--target qnn"),
        ),
        (
            "webnn",
            "g (float[4] x, int64[2] s) => (float[?] a, float[?] b) { a, b = Split (x, s) }",
            ("falls-back", "non-constant-operand", None),
        ),
        (
            "dla",
            "g (float[1, 1, 32, 32] x, float[1, 1, 1, 1] w_k) => (float[1, 1, 2, 2] y)"
            "{ y = Conv <strides = [16, 16]> (x, w_k) }",
            ("falls-back", "attribute", None),
        ),
    ],
)
def test_cause(check, target, text, cause):
    assert causes(check(text, target, status=int(cause[0] == "fails"))) == [cause]


@pytest.mark.parametrize("target", ["webgpu", "webnn", "coreml", "qnn", "dla"])
def test_folded_shapes_are_no_finding(check, target):
    assert check(RESHAPE, target, "--dim", "N=2")["findings"] == []


def test_shape_arithmetic_and_conditions_are_no_finding(check):
    assert check(RESHAPE, "webgpu")["findings"] == []
    text = """g (int64 rate, float[2] x) => (float[2] y) <int64 k = {8000}> { c = Equal (rate, k)
        y = If (c) <then_branch = a () => (float[2] t) { t = Neg (x) },
                    else_branch = b () => (float[2] e) { e = Exp (x) }> }"""
    assert check(text, "webgpu")["findings"] == []


def test_large_tensor_from_a_shape_is_no_shape_arithmetic(check):
    text = "g (float[N, 512] x) => (float[N, 512] y) { s = Shape (x)  z = ConstantOfShape (s)  y = Add (x, z) }"
    assert [each["nodes"] for each in check(text, "webgpu")["findings"]] == [["z"]]


@pytest.mark.parametrize(("condition", "verdict"), [(0, "runs"), (1, "falls-back")])
def test_only_the_branch_that_is_taken_counts(check, condition, verdict):
    text = f"""g (float[2] x) => (float[2] y) <bool c = {{{condition}}}> {{
        y = If (c) <then_branch = a () => (float[2] t) {{ t = Round (x) }},
                    else_branch = b () => (float[2] e) {{ e = Exp (x) }}> }}"""
    assert check(text, "webgpu")["verdict"] == verdict


@pytest.mark.parametrize(("target", "kind"), [("qnn", "uint8"), ("qnn", "uint16"), ("dla", "int8")])
def test_quantized_unit_is_no_finding(check, target, kind):
    assert check(QDQ.replace("T", kind), target, opset=21)["findings"] == []


def test_dla_removes_16_bit_pairs_and_says_so(tool, check, save, tmp_path):
    text = QDQ.replace("T", "int16")
    fixes = {fix for _, _, fix in causes(check(text, "dla", opset=21))}
    assert fixes == {"--target dla"}
    command = (save(text, 21), tmp_path / "out.onnx", "--target", "dla")
    assert "the target turns on remove-qdq" in tool(*command).stdout
    assert "QuantizeLinear" not in {node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node}
    assert "turns on" not in tool(*command, "--no-remove-qdq").stdout


def test_check_reads_no_weights(tool, tmp_path):
    """The weight is a terabyte of holes, which nothing could read in time."""
    path = tmp_path / "in.onnx"
    save_external(build_model("g (float[1, 4] x, float[4, 4] w_k) => (float[1, ?] y) { y = MatMul (x, w_k) }"), path)
    model = onnx.load(path, load_external_data=False)
    weight = model.graph.initializer[0]
    weight.dims[1] = 2**36
    next(entry for entry in weight.external_data if entry.key == "length").value = str(2**40)
    path.write_bytes(model.SerializeToString())
    with (tmp_path / "weights.bin").open("r+b") as data:
        data.truncate(2**40)
    assert "'w_k', 1.0 TiB" in tool("check", path, "--target", "webgpu").stdout
