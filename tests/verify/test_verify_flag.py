"""--verify on every way in and out. Wrong passes are tested in C++."""

import json
import os

import pytest

from tests.support.text_models import build_model, save_external

WIDE = """g (float[N,32] x, float[32,32] w_a) => (float[N,32] y) <int64[8] sizes = {$4*8}> {
    t = MatMul(x, w_a)  $o*8 = Split<axis = 1>(t, sizes)  y = Concat<axis = 1>($o*-8) }"""


@pytest.mark.parametrize("portable", ["", "1"], ids=["native", "portable"])
@pytest.mark.parametrize(
    "arguments",
    ["out.onnx", "in.onnx", "--dry-run", "-", "out.onnx --external-data reuse", "out.onnx --external-data never"],
)
def test_verified_output_is_the_usual_one(tool, tmp_path, arguments, portable):
    def run(folder, *flags):
        folder.mkdir()
        save_external(build_model(WIDE), folder / "in.onnx")
        environment = os.environ | {"TMPDIR": str(folder), "ONNX_REWRITE_PORTABLE_IO": portable}
        done = tool("in.onnx", *arguments.split(), *flags, cwd=folder, env=environment, text=False)
        return done.stdout + done.stderr, {path.name: path.read_bytes() for path in folder.iterdir()}

    printed, files = run(tmp_path / "verified", "--verify")
    assert b"verified: bit-identical" in printed
    assert files == run(tmp_path / "plain")[1]


def test_linked_data_file(tool, tmp_path):
    for name in ("snapshot", "blobs"):
        (tmp_path / name).mkdir()
    model, data = tmp_path / "snapshot/in.onnx", tmp_path / "snapshot/weights.bin"
    save_external(build_model(WIDE), model)
    for path, blob in [(model, "0a9c"), (data, "1f2e")]:
        path.symlink_to(path.rename(tmp_path / "blobs" / blob))
    assert "verified" in tool(model, tmp_path / "out.onnx", "--verify").stdout


def test_piped_and_text_input(tool, tmp_path):
    piped = tool("-", "--dry-run", "--verify", input=build_model(WIDE).SerializeToString(), text=False)
    assert b"verified" in piped.stdout
    assert piped.stderr == b""
    text = tmp_path / "in.onnxtxt"
    text.write_text('<ir_version: 10, opset_import: ["" : 17]> g (float[4] x) => (float[4] y) {y = Neg(x)}')
    assert "verified" in tool(text, "--dry-run", "--verify").stdout


@pytest.mark.parametrize(("kind", "bound"), [("float", "exact"), ("float16", "rounding")])
def test_bound_follows_the_passes(tool, save, kind, bound):
    done = tool(save("in.onnx", WIDE.replace("float", kind)), "--dry-run", "--verify", "--report", "-")
    assert json.loads(done.stdout)["verification"]["bound"] == bound


@pytest.mark.parametrize(
    "flags", [("--ort-library", "./missing.so"), ("--ort-library", "libm.so.6"), ("--custom-ops", "./missing.so")]
)
def test_bad_library_writes_nothing(tool, save, tmp_path, flags):
    done = tool(save("in.onnx", WIDE), tmp_path / "out.onnx", "--verify", *flags, "--report", "-", status=5)
    assert flags[1].removeprefix("./") in done.stderr
    assert json.loads(done.stdout)["verification"]["status"] == "not-verified"
    assert [path.name for path in tmp_path.iterdir()] == ["in.onnx"]


def test_unverified_result_is_not_written(tool, save, tmp_path):
    source = save("in.onnx", "g (float[N] x) => (float[7,11] y) <int64[2] s = {7,11}> {y = Reshape(x, s)}")
    assert "nothing was verified" in tool(source, tmp_path / "out.onnx", "--verify", status=3).stderr
    assert list(tmp_path.iterdir()) == [source]


def test_runtime_is_loaded_only_on_demand(tool, save):
    source, environment = save("in.onnx", WIDE), os.environ | {"LD_DEBUG": "files"}
    assert "libonnxruntime" not in tool(source, "--dry-run", env=environment).stderr
    assert "libonnxruntime" in tool(source, "--dry-run", "--verify", env=environment).stderr


def test_option_without_verify_is_refused(tool, save):
    assert "--verify" in tool(save("in.onnx", WIDE), "--dry-run", "--atol", "1", status=2).stderr


def test_a_mismatch_names_the_rule_and_the_node(tool, save):
    text = """g (float[N,32] x, float[32,32] w_a, float[32] w_b) => (float[N,32] y) {
        i = Identity(x)  t = MatMul(i, w_a)  scaled = Mul(t, w_b)  j = Identity(scaled)  y = Neg(j) }"""
    done = tool(save("in.onnx", text), "--dry-run", "-O", "--verify", "--atol=0", "--rtol=0", "--report", "-", status=4)
    verification = json.loads(done.stdout)["verification"]
    assert (verification["first_differing_pass"], verification["first_differing_node"]) == ("fold-affine", "scaled")
    assert f"--skip-rule {verification['first_differing_rule']}," in done.stderr
