"""Bad input exits 3, names the cause and the way out, and changes nothing on the disk."""

import gzip
import pickle
import random
from pathlib import Path

import pytest
from onnx import TensorProto, helper

from tests.support.files import delimited, holding, layers, point_at, save, save_layers, snapshot
from tests.support.text_models import build_model

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12345\n"
HTML_PAGE = b"\n<!DOCTYPE html>\n<html><body>Sign in</body></html>"
MAX_DEPTH = 32


@pytest.fixture
def refuses(tool, here):
    def run(source, *words, flags=()):
        Path("out.onnx").write_bytes(b"an earlier result")
        before = snapshot(here)
        done = tool(source, "out.onnx", *flags, status=3)
        assert [word for word in words if word not in done.stderr] == [], done.stderr
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)
        assert snapshot(here) == before

    return run


def write(content, name="in.onnx"):
    Path(name).write_bytes(content)
    return name


def nested_ifs(depth, body="{0} = Relu (x)"):
    text = body.format("t0")
    for level in range(depth):
        text = f"""t{level + 1} = If (c) <then_branch = a () => (float[2] t{level}) {{ {text} }},
                   else_branch = b () => (float[2] e{level}) {{ e{level} = Neg (x) }}>"""
    return f'<ir_version: 10, opset_import: ["" : 17]> g (bool c, float[2] x) => (float[2] t{depth}) {{ {text} }}'


NO_MODELS = {
    "empty": (b"", "is empty", "again"),
    "lfs": (LFS_POINTER, "Git LFS pointer", "git lfs pull"),
    "html": (HTML_PAGE, "HTML page", "raw file"),
    "zip": (b"PK\x03\x04" + bytes(60), "zip archive or a PyTorch checkpoint", "torch.onnx.export"),
    "pickle": (pickle.dumps({"weight": [1.0]}, protocol=2), "pickle", "torch.onnx.export"),
    "gzip": (gzip.compress(b"model", mtime=0), "gzip", "Unpack"),
    "safetensors": ((2).to_bytes(8, "little") + b"{}", "safetensors", "Export"),
    "text": (nested_ifs(0).encode(), "is text", "*.onnxtxt"),
    "weights": (b"\x00\x00\x80\x3f" * 100, "not an ONNX model", "data file"),
}


@pytest.mark.parametrize("kind", NO_MODELS)
def test_file_that_is_no_model(refuses, kind):
    content, *words = NO_MODELS[kind]
    refuses(write(content), "in.onnx", *words)


def test_missing_file_and_folder(refuses):
    refuses("nowhere.onnx", "nowhere.onnx", "No such file")
    refuses(".", "is a folder")


@pytest.mark.parametrize("keep", [1, 2, 5, 100, 10_000, -7, -6, -1])
def test_truncated_file(refuses, keep):
    refuses(write(layers().SerializeToString()[:keep]), "truncated", "again")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (LFS_POINTER, "Git LFS"),
        (b"g (float[2] x) => (float[2] y) { y = Relu (x", "text syntax"),
        (b"g () => (int64 y) { y = Constant <value_int = 99999999999999999999> () }", "text syntax"),
        (b"\x08\x0a\x00", "binary"),
        (b"g (" + b"seq(" * 100_000, "deep"),
    ],
    ids=["empty", "lfs", "cut", "number", "binary", "deep"],
)
def test_bad_text(refuses, content, cause):
    refuses(write(content, "in.onnxtxt"), cause)


def test_missing_data_file(refuses):
    source = save_layers(Path("in.onnx"), "weights.bin")
    Path("weights.bin").unlink()
    refuses(source, "weights.bin", "is missing", "model's folder")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(bytes(19_199), "too short"), (b"", "is empty"), (LFS_POINTER, "git lfs pull"), (HTML_PAGE, "HTML")],
    ids=["short", "empty", "lfs", "html"],
)
def test_incomplete_data_file(refuses, content, cause):
    source = save_layers(Path("in.onnx"), "weights.bin")
    refuses(source, write(content, "weights.bin"), cause)


@pytest.mark.parametrize("location", ["../outside.bin", "sub/../../outside.bin", "{here}/outside.bin"])
def test_data_path_that_leaves_the_folder(refuses, here, location):
    Path("model/sub").mkdir(parents=True)
    write(bytes(8), "outside.bin")
    tensor = point_at(TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2]), location.format(here=here))
    refuses(save(holding(tensor), Path("model/in.onnx")), "outside the model's folder", "beside it")


@pytest.mark.parametrize(
    ("link", "target", "location"),
    [("w.bin", "../model-2/secret", "w.bin"), ("sub", "../model-2", "sub/secret")],
    ids=["file", "folder"],
)
def test_link_that_leaves_the_folder(refuses, link, target, location):
    for folder in ("model", "model-2"):
        Path(folder).mkdir()
    write(bytes(8), "model-2/secret")
    Path("model", link).symlink_to(target)
    tensor = point_at(TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2]), location)
    refuses(save(holding(tensor), Path("model/in.onnx")), "through a link", "outside the model's folder")


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"length": 4}, "needs 8 bytes, but has 4"),
        ({"offset": -1}, "offset '-1'"),
        ({"length": "many"}, "length 'many'"),
        ({"offset": 2**64 - 4}, "too short"),
    ],
)
def test_wrong_data_range(refuses, entries, cause):
    location = write(bytes(16), "weights.bin")
    tensor = point_at(TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2]), location, **entries)
    refuses(save(holding(tensor), Path("in.onnx")), "'w'", cause)


@pytest.mark.parametrize("count", [4, 2000], ids=["small", "large"])
@pytest.mark.parametrize("surplus", [-1, 1])
@pytest.mark.parametrize(
    ("element", "field", "one"),
    [
        (TensorProto.FLOAT, "raw_data", bytes(4)),
        (TensorProto.FLOAT, "float_data", [1.0]),
        (TensorProto.INT64, "int64_data", [-1]),
        (TensorProto.STRING, "string_data", [b"a"]),
    ],
    ids=["raw", "floats", "varints", "strings"],
)
def test_payload_of_the_wrong_length(refuses, element, field, one, surplus, count):
    tensor = TensorProto(name="w", data_type=element, dims=[count], **{field: one * (count + surplus)})
    refuses(save(holding(tensor), Path("in.onnx")), "'w'", "needs", flags=["--skip-check"])


@pytest.mark.parametrize("dims", [[-1], [2**62, 4], [2**62]])
def test_impossible_dimensions(refuses, dims):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=dims)
    refuses(save(holding(tensor), Path("in.onnx")), "'w'", "dimensions")


BROKEN_GRAPHS = {
    "cycle": ("a = Add (x, y)  y = Relu (a)", "cycle"),
    "own-input": ("y = Relu (y)", "cycle"),
    "cycle-through-branch": (
        "y = If (x) <then_branch = a () => (float[2] t) { t = Neg (y) }, else_branch = b () => (float[2] x) {}>",
        "cycle",
    ),
    "undefined-value": ("y = Add (x, ghost)", "'ghost', which is not defined"),
    "undefined-output": ("z = Relu (x)", "output 'y' is not defined"),
    "defined-twice": ("y = Relu (x)  y = Neg (x)", "'y' is defined twice"),
    "operator-of-a-later-opset": ("y = Gelu (x)", "--skip-check"),
    "unknown-attribute-of-a-wide-split": ("y, $o*7 = Split <colour = 1> (x)", "colour"),
    "fault-beside-a-rewrite": ("$o*8 = Split (x)  y = Relu (x, x)", "fails the ONNX check"),
}


@pytest.mark.parametrize("kind", BROKEN_GRAPHS)
def test_broken_graph(refuses, kind):
    body, cause = BROKEN_GRAPHS[kind]
    refuses(save(build_model(f"g (float[2] x) => (float[2] y) {{ {body} }}"), Path("in.onnx")), cause)


def test_nesting_up_to_the_limit_and_beyond(tool, refuses):
    tool(write(nested_ifs(MAX_DEPTH).encode(), "in.onnxtxt"), "deep.onnx")
    tool("deep.onnx", "again.onnx")
    refuses(write(nested_ifs(MAX_DEPTH + 1).encode(), "in.onnxtxt"), f"more than {MAX_DEPTH} deep")


@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 3000])
def test_binary_nesting_beyond_the_limit(refuses, depth):
    graph = b""
    for _ in range(depth):
        graph = delimited(1, delimited(5, delimited(6, graph)))  # node, attribute, g
    model = helper.make_model(helper.make_graph([], "g", [], []), ir_version=10).SerializeToString()
    refuses(write(model + delimited(7, graph)), f"more than {MAX_DEPTH} deep")


def test_only_the_full_check_sees_wrong_shapes(tool, refuses):
    source = save(build_model("g (float[2] x) => (float[3] y) { y = Relu (x) }"), Path("in.onnx"))
    tool(source, "out.onnx")
    refuses(source, "fails the ONNX check", flags=["--full-check"])


def test_damaged_bytes_are_never_our_fault(tool):
    rng = random.Random(1)
    sound = build_model(
        "g (float[8] x) => (float[8] y) { s = Constant <value = int64[4] {$2*4}> ()"
        "  $o*4 = Split <axis = 0> (x, s)  y = Concat <axis = 0> ($o*-4) }"
    ).SerializeToString()
    statuses = set()
    for _ in range(40):
        damaged = bytearray(sound)
        damaged[rng.randrange(len(damaged))] ^= 1 << rng.randrange(8)
        statuses.add(tool(write(damaged), "out.onnx", "--max-outputs", 2, "--max-inputs", 2, status=None).returncode)
    assert {0, 3} <= statuses <= {0, 1, 3}
