"""Profiles: the built-in ones, a user's own, and mistakes in those."""

import json
from pathlib import Path

import pytest

from tests.support.tool import ROOT

TARGETS = ["coreml", "dla-windows", "dla", "qnn", "webgpu", "webnn"]
RELU = "g (float[2] x) => (float[2] y) { y = Relu (x) }"
SPLIT = "g (float[8] x) => (float[8] y) { $p*8 = Split (x)  y = Concat <axis = 0> ($p*-8) }"
GROUP = "format = 1\n[[operators]]\nnames = "
DEFAULT = {"constants-to-initializers", "split-tree"}
EVERY_TARGET = DEFAULT | {"strip-debug-info", "lower", "order-uploads"}
NPU = EVERY_TARGET | {"inline-functions", "fold-constants", "simplify", "fuse", "fold-batchnorm", "fold-affine", "tune"}
PRESETS = {
    "webgpu": EVERY_TARGET | {"state-kernel-shape", "sum-to-add", "narrow-int64", "split-large-tensors"},
    "webnn": NPU | {"narrow-int64"},
    "coreml": NPU,
    "qnn": NPU,
    "dla": NPU | {"narrow-int64", "split-to-slice", "remove-qdq", "dequantize-weights", "wrap-qdq-rank"},
}
PRESETS["dla-windows"] = PRESETS["dla"]


def passes_of(report):
    return {each["name"] for each in report["passes"]}


def test_targets_are_listed_with_their_evidence(tool):
    rows = [line.split()[:2] for line in tool("targets").stdout.splitlines()]
    assert rows == [[name, "ran" if name in ("qnn", "webgpu") else "read"] for name in TARGETS]


@pytest.mark.parametrize("name", TARGETS)
def test_printed_profile_works_as_a_file(tool, rewrite, profile, name):
    text = tool("targets", name).stdout
    assert text == (ROOT / "targets" / f"{name}.toml").read_text()
    built_in, copy = rewrite(SPLIT, "--target", name), rewrite(SPLIT, "--target", profile(text))
    assert passes_of(built_in) == passes_of(copy) == PRESETS[name]
    assert built_in["target"] == copy["target"]


def test_format_1_stays_readable(rewrite, check):
    path = Path(__file__).with_name("version_1.toml")
    text = """g (float[8] x) => (float[8] y) {
        $p*4 = Split (x)  c = Concat <axis = 0> ($p*4)  t = Tanh (c)  r = Round (t)  y = Sign (r) }"""
    target = check(text, path, status=1)
    assert (target["name"], target["fallback"], target["evidence"]) == ("kiosk", "the host", "read")
    found = {each["code"]: each for each in target["findings"]}
    assert {code: list(each["operators"]) for code, each in found.items()} == {
        "bindings": ["Split"],
        "no-kernel": ["Sign"],
        "operator": ["Tanh"],
    }
    assert found["bindings"]["source"] == {"what": "Runs on the kiosk", "version": "firmware 4.2", "evidence": "ran"}
    added = {"fold-constants", "simplify", "fuse", "fold-batchnorm", "tune", "input-tree", "dequantize-weights"}
    assert passes_of(rewrite(SPLIT, "--target", path)) == (PRESETS["webgpu"] - {"narrow-int64"}) | added


def test_profile_extends_a_file_beside_it(check, profile):
    profile('format = 1\nextends = "webgpu"\n[limits]\nmax-bindings = 4', "base.toml")
    assert check(SPLIT, profile('format = 1\nextends = "base.toml"'), status=1)["name"] == "mine"
    assert check(SPLIT, profile('format = 1\nextends = "base.toml"\nlimits.max-bindings = 16'))["verdict"] == "runs"


def test_profile_as_windows_saves_it(check, profile):
    assert check(RELU, profile('\ufeffformat = 1\r\nextends = "webgpu"\r\n'))["verdict"] == "runs"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "starts with 'format = 1'"),
        ("format = 2\nnew-key = 1", "line 1: it has format 2, and this release reads up to 1"),
        ("format = 1\nname = webgpu", "line 2: "),
        ('format = 1\nextend = "qnn"', "line 2: a profile has no key 'extend'. Did you mean 'extends'?"),
        ('format = 1\nextends = "wgpu"', "line 2: there is no target or file 'wgpu'. Did you mean 'webgpu'?"),
        ('format = 1\nextends = "mine.toml"', "extends itself"),
        ("format = 1\n[limits]\nmax_rank = 4", "line 3: limits has no key 'max_rank'. Did you mean 'max-rank'?"),
        ('format = 1\n[limits]\nmax-rank = "4"', "line 3: 'max-rank' takes a whole number"),
        ("format = 1\n[limits]\nmax-bindings = 0", "line 3: 'max-bindings' takes a whole number of at least 1"),
        ("format = 1\n[limits]\nmax-rank = { vaule = 4 }", "Did you mean 'value'?"),
        ('format = 1\n[limits]\nmax-rank = { value = 4, source = "x" }', "line 3: there is no source 'x'"),
        ('format = 1\n[limits]\ntypes = ["float32"]', "line 3: there is no type 'float32'. Did you mean 'float'?"),
        ("format = 1\n[passes]\nsum-to-ad = true", "line 3: there is no pass 'sum-to-ad'. Did you mean 'sum-to-add'?"),
        ("format = 1\n[options]\nmax-output = 4", "line 3: there is no option 'max-output'"),
        ("format = 1\n[options]\nmax-outputs = 1", "line 3: max-outputs: '1' is not a whole number of at least 2"),
        ('format = 1\n[operators]\nnames = ["Relu"]', "line 2: write [[operators]]"),
        ('format = 1\n[[operators]]\ntypes = ["float"]', "line 2: 'operators' needs the key 'names'"),
        ('format = 1\nextends = "qnn"\n[[operators]]\nnames = ["relu"]', "Did you mean 'Relu'?"),
        (
            'format = 1\nextends = "webgpu"\n[[operators]]\nnames = ["Conv"]\nmin-opset = 22',
            "line 4: Conv has min-opset 22, above its max-opset 21",
        ),
        (GROUP + '["Reluu"]', "Did you mean 'Relu'?"),
        (GROUP + '["com.microsoft.FusedCnov"]', "line 3: com.microsoft has no operator 'FusedCnov'. Did you mean 'Fus"),
        (GROUP + '["ai.onnx.ml.Scalar"]', "line 3: ai.onnx.ml has no operator 'Scalar'. Did you mean 'Scaler'?"),
        (GROUP + '["com.micorsoft.Gelu"]', "line 3: there is no domain 'com.micorsoft'. Did you mean 'com.microsoft'?"),
        (GROUP + '["ai.onx.ml.Scaler"]', "Did you mean 'ai.onnx.ml'?"),
        (GROUP + '["Conv"]\nattributes.stride = [1]', "line 4: there is no attribute 'stride' of Conv. Did you mean"),
        (GROUP + '["Conv", "Relu"]\nneeds-one-of = ["pads",\n"dilation"]', "line 5: there is no attribute 'dilation'"),
        ("format = 1\n[=", "line 2"),
        ("format = 1\n\u00e9 = 1", "line 2"),
        ("format = 1".encode("utf-16"), "Save it as UTF-8"),
        ('{"input": ', "line 1"),
        ('{"format": 1}', "opSupportLimits()"),
        ('{"input": {"dataTypes": 3}, "constant": {}}', "'input.dataTypes' has to be a list"),
    ],
)
def test_mistake_is_named(tool, save, profile, text, message):
    error = tool("check", save(RELU), "--target", profile(text), status=2).stderr
    assert "mine.toml" in error
    assert message in error


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target", "webgpu@1.22"], "there is no target or file 'webgpu@1.22'"),
        (["--target", "webgpu", "--target", "qnn"], "second target"),
        (["--fail-on-fallback"], "is for --target"),
    ],
)
def test_usage_error_writes_nothing(tool, save, tmp_path, flags, message):
    assert message in tool(save(RELU), tmp_path / "out.onnx", *flags, status=2).stderr
    assert not (tmp_path / "out.onnx").exists()


def test_report_does_not_replace_the_profile(tool, save, profile):
    path = profile("format = 1")
    tool("check", save(RELU), "--target", path, "--report", path, status=2)
    assert path.read_text() == "format = 1"


def test_webnn_device_limits(check, profile):
    def operand(*types, most=4):
        return {"dataTypes": types, "rankRange": {"min": 0, "max": most}}

    limits = {
        "preferredInputLayout": "nchw",
        "maxTensorByteLength": 2**64 - 1,
        "input": operand("float32", "int64"),
        "constant": operand("float32", "int64"),
        "add": {"a": operand("float32", "int64")},
        "relu": {"input": operand("float32", most=1)},
        "clamp": {"input": operand("float16")},
    }
    text = """g (float[2, 2] x, int64[2] n) => (float[2, 2] y, int64[2] m) {
        m = Add (n, n)  r = Relu (x)  c = Clip (r)  y = Tanh (c) }"""
    target = check(text, profile(json.dumps(limits), "laptop.json"))
    assert target["name"] == "laptop"
    assert {each["code"]: each["nodes"] for each in target["findings"]} == {
        "rank": ["r"],
        "element-type": ["c"],
        "operator": ["y"],
    }


def test_webnn_device_limits_the_rank_of_results(check, profile):
    operand = {"dataTypes": ["float32"], "rankRange": {"min": 0, "max": 5}}
    limits = {"input": operand, "constant": operand, "reshape": {"input": operand, "output": operand}}
    text = "g (float[2] x) => (float[1, 1, 1, 1, 1, 2] y) <int64[6] s = {$1*5, 2}> { y = Reshape (x, s) }"
    assert [each["code"] for each in check(text, profile(json.dumps(limits), "mac.json"))["findings"]] == ["rank"]


@pytest.mark.parametrize(
    "group",
    [
        '["Squeeze", "Relu"]\nattributes.axes = [0]',
        '["Conv", "com.microsoft.FusedConv"]\nattributes.activation = ["Relu"]',
        '["ai.onnx.contrib.Anything", "com.microsoft.nchwc.Conv"]\nneeds-one-of = ["anything"]',
        '["ai.onnx.ml.Scaler"]\nattributes.offset = []',
    ],
)
def test_names_that_are_no_mistake(check, profile, group):
    check(RELU, profile(GROUP + group))


@pytest.mark.parametrize(
    ("node", "attributes", "cause"),
    [
        ("Softmax (x)", "axis = [1]", "axis = -1, the default"),
        ("Softmax (x)", "axis = [-1]", None),
        ("Softmax (x)", "axis = []", None),
        ("DepthToSpace <blocksize = 1> (x)", 'mode = ["CRD"]', "mode = DCR"),
        ("Conv (x, x)", "strides = [2]", "strides = 1"),
        ("Conv (x, x)", "dilations = [2]", "dilations = 1"),
        ("Conv (x, x)", "pads = [1]", "pads = 0"),
        ('Conv <auto_pad = "SAME_UPPER"> (x, x)', "pads = [1]", None),
        ("Conv (x, x)", "kernel_shape = [1]", None),
        ("ConvTranspose (x, x)", "output_padding = [1]", "output_padding = 0"),
        ("GRU <hidden_size = 1> (s, w, w)", 'activations = ["Tanh"]', "activations = Sigmoid"),
        ("AveragePool <kernel_shape = [1, 1]> (x)", "dilations = [2]", None),  # It has none before opset 19.
    ],
)
def test_absent_attribute_is_judged_by_its_default(check, profile, node, attributes, cause):
    text = f"g (float[1,1,3,3] x, float[1,1,1] s, float[1,3,1] w) => (float[?,?,?,?] y) {{ y = {node} }}"
    findings = check(text, profile(f'{GROUP}["{node.split()[0]}"]\nattributes.{attributes}'))["findings"]
    assert [cause in each["detail"] for each in findings] == ([True] if cause else [])


def test_names_in_any_case(tool, rewrite, profile):
    assert tool("targets", "WebGPU").stdout == tool("targets", "webgpu").stdout
    assert rewrite(SPLIT, "--target", "QNN")["target"] == rewrite(SPLIT, "--target", "qnn")["target"]
    text = """format = 1
        extends = "WebGPU"
        passes = {Optimize = true, Sum-To-Add = false}
        options = {qdq-clip = "ALL"}
        limits = {types = {value = ["INT32"], severity = "Warning"}, max-rank = "Unlimited"}"""
    typed, lower = (rewrite(SPLIT, "--target", profile(each)) for each in (text, text.lower()))
    assert (passes_of(typed), typed["target"]) == (passes_of(lower), lower["target"])


@pytest.mark.parametrize(("name", "is_file"), [("webgpu", False), ("WebGPU", True)])
def test_only_an_exact_name_hides_a_file(check, profile, name, is_file):
    profile('format = 1\nfallback = "the host"', name)
    assert (check(RELU, profile(f'format = 1\nextends = "{name}"'))["fallback"] == "the host") == is_file


def test_named_form_is_rejected_until_a_later_group_accepts_it(check, profile):
    text = "g (float[6] x) => (float[5] y) <int64[1] s = {-1}, int64[1] e = {0}> { y = Slice (x, s, e, e, s) }"
    group = '[[operators]]\nnames = ["Slice"]\n{} = ["negative-step"]\n'
    rejecting = "format = 1\n" + group.format("rejects")
    assert [finding["code"] for finding in check(text, profile(rejecting))["findings"]] == ["form"]
    assert check(text, profile(rejecting + group.format("accepts")))["verdict"] == "runs"


def test_unknown_form_names_its_line(tool, save, profile):
    path = profile('format = 1\n[[operators]]\nnames = ["Slice"]\nrejects = ["negative-stpe"]\n')
    done = tool("check", save("g (float[2] x) => (float[2] y) { y = Neg (x) }"), "--target", path, status=2)
    assert "mine.toml, line 4" in done.stderr
    assert "negative-step" in done.stderr
