"""Data files, in and out."""

import gzip
import resource
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

from tests.support.files import (
    WEIGHT_BYTES,
    assert_computes_layers,
    external_ranges,
    holding,
    initializers,
    names_in,
    point_at,
    save,
    save_layers,
    snapshot,
)
from tests.support.runtime import assert_identical, execute
from tests.support.text_models import build_model, save_external

PAGE = 4096


@pytest.fixture
def out():
    Path("out").mkdir()
    return Path("out/b.onnx")


@pytest.mark.parametrize(
    ("locations", "flags", "expected"),
    [
        ([], [], []),
        ([], ["--external-data", "always"], ["b.onnx.data"]),
        ([], ["--external-data", "reuse"], []),
        ([], ["--data-name", "w.bin"], ["w.bin"]),
        ([], ["--max-shard-size", "15KB"], ["b.onnx.data", "b.onnx.data_1"]),
        ([], ["--max-shard-size", "1"], ["b.onnx.data", "b.onnx.data_1", "b.onnx.data_2"]),
        (["a.onnx.data"], ["--external-data", "never"], []),
        (["a.onnx.data"], [], ["b.onnx.data"]),
        (["./a.onnx_data", "a.onnx_data"], [], ["b.onnx_data"]),
        (["a.bin"], [], ["b.bin"]),
        (["a.onnx_data", "a.onnx_data_1"], [], ["b.onnx_data", "b.onnx_data_1"]),
        (["a.onnx_data", "a.onnx_data_1"], ["--max-shard-size", "1GiB"], ["b.onnx_data"]),
        (["a.onnx_data", "a.onnx_data_1"], ["--data-name", "w"], ["w", "w_1"]),
        (["a.onnx_data"], ["--max-shard-size", "15KB"], ["b.onnx_data", "b.onnx_data_1"]),
        (["weights.bin"], [], ["b.onnx.data"]),
        (["sub/a.onnx_data"], [], ["b.onnx.data"]),
        (["first", "second", "third"], [], ["b.onnx.data"]),
    ],
    ids=lambda value: " ".join(value) or "-",
)
def test_data_files_of_the_output(tool, out, locations, flags, expected):
    tool(save_layers(Path("a.onnx"), *locations), out, *flags)
    assert names_in(out.parent) == sorted(["b.onnx", *expected])
    assert_computes_layers(out)
    ranges = external_ranges(out)
    assert sorted(ranges) == (["w_0", "w_1", "w_2"] if expected else []), "just the large tensors are external"
    assert all(offset % PAGE == 0 for _, offset, _ in ranges.values())


def test_tensors_stay_in_their_shard(tool, out, either_io):
    tool(save_layers(Path("a.onnx"), "a.onnx_data_1", "a.onnx_data", "a.onnx_data_1"), out)
    assert [where for where, _, _ in external_ranges(out).values()] == ["b.onnx_data_1", "b.onnx_data", "b.onnx_data_1"]
    assert_computes_layers(out)


def test_a_carried_name_does_not_replace_an_unrelated_file(tool):
    source = save_layers(Path("a.onnx"), "a.bin")
    Path("b.bin").write_bytes(b"another framework's weights")
    for _ in range(2):
        tool(source, "b.onnx")
        assert Path("b.bin").read_bytes() == b"another framework's weights"
        assert_computes_layers("b.onnx")


def test_a_carried_name_replaces_the_data_of_the_earlier_output(tool, here):
    source = save_layers(Path("a.onnx"), "a.bin")
    tool(source, "b.onnx")
    first = snapshot(here)
    tool(source, "b.onnx")
    assert snapshot(here) == first


@pytest.mark.parametrize("locations", [[], ["a.onnx_data"]])
def test_output_name_that_onnx_rejects_in_a_location(tool, locations):
    tool(save_layers(Path("a.onnx"), *locations), "v1...onnx", "--external-data", "always")
    assert_computes_layers("v1...onnx")


def test_tied_weights_stay_tied(tool, out):
    values = np.arange(1000, dtype=np.float32)
    Path("w.bin").write_bytes(values.tobytes())
    tensors = [point_at(numpy_helper.from_array(values, name), "w.bin") for name in ("embedding", "head")]
    tool(save(holding(*tensors), Path("a.onnx")), out)
    assert Path("out/b.onnx.data").stat().st_size == values.nbytes
    assert_identical(list(initializers(out).values()), [values, values])


def test_split_sizes_are_inline_however_many(tool, out):
    model = build_model("g (float[200] x) => (float[1] o199) <int64[200] s = {$1*200}> { $o*200 = Split (x, s) }")
    save_external(model, Path("a.onnx"))
    tool("a.onnx", out, "--no-split-tree", "--full-check")
    assert execute(out, {"x": np.arange(200, dtype=np.float32)})[0].tolist() == [199]


def test_constants_of_branches_and_functions_go_to_the_data_file(tool, out):
    model = build_model("""
        <ir_version: 10, opset_import: ["" : 17, "local" : 1]>
        g (bool c) => (float[400] y) {
          y = If (c) <
            then_branch = a () => (float[400] t) { k = Constant <value = float[400] {$1*400}> ()  t = local.F (k) },
            else_branch = b () => (float[400] e) { e = Constant <value = float[400] {$5*400}> () } >
        }
        <domain: "local", opset_import: ["" : 17]>
        F (a) => (b) { m = Constant <value = float[400] {$2*400}> ()  b = Add (a, m) }""")
    tool(save(model, Path("a.onnx")), "moved.onnx", "--external-data", "always")
    tool("moved.onnx", out)
    assert out.stat().st_size < 1600
    assert [set(execute(out, {"c": np.array(c)})[0]) for c in (True, False)] == [{3}, {5}]


def test_reuse_writes_only_the_model(tool, here):
    source = save_layers(Path("a.onnx"), "a.onnx_data", "a.onnx_data_1")
    before = snapshot(here)
    tool(source, "b.onnx", "--external-data", "reuse")
    assert snapshot(here) == before | {"b.onnx": Path("b.onnx").read_bytes()}
    assert external_ranges("b.onnx") == external_ranges(source)
    assert_computes_layers("b.onnx")


@pytest.mark.parametrize("target", ["a.onnx", "b.onnx"])
def test_reuse_puts_what_is_new_in_a_file_of_its_own(tool, target):
    model = onnx.load(save_layers(Path("a.onnx"), "a.onnx_data"), load_external_data=False)
    model.graph.initializer.append(numpy_helper.from_array(np.ones(500, np.float32), "inline"))
    data = Path("a.onnx_data").read_bytes()
    tool(save(model, Path("a.onnx")), target, "--external-data", "reuse")
    assert Path("a.onnx_data").read_bytes() == data
    assert external_ranges(target)["inline"][0] != "a.onnx_data"
    assert initializers(target)["inline"].tolist() == [1] * 500
    assert_computes_layers(target)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["out/b.onnx", "--external-data", "reuse"], "in the output's folder"),
        (["a.onnx.data"], "is a data file of the input"),
        (["b.onnx", "--data-name", "a.onnx.data"], "--data-name"),
        (["b.onnx", "--data-name", "a.onnx"], "--data-name"),
        (["b.onnx", "--data-name", "b.onnx"], "--data-name"),
        (["out/b.onnx", "--data-name", "../w.bin"], "plain file name"),
        (["b.onnx", "--data-name", "w.bin", "--external-data", "never"], "Leave one out"),
        (["b.onnx", "--max-shard-size", "0"], "at least 1"),
        (["b.onnx", "--report", "a.onnx.data"], "binary data"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_request_that_would_lose_data_or_contradicts_itself(tool, here, out, arguments, cause):
    source = save_layers(Path("a.onnx"), "a.onnx.data")
    before = snapshot(here)
    assert cause in tool(source, *arguments, status=2).stderr
    assert snapshot(here) == before


@pytest.mark.parametrize("locations", [[], ["a.onnx.data"], ["a.bin"], ["a.onnx_data", "a.onnx_data_1"]], ids=str)
def test_in_place(tool, here, either_io, locations):
    source = save_layers(Path("a.onnx"), *locations)
    source.chmod(0o640)
    tool(source, here / source)
    assert names_in(here) == sorted(["a.onnx", *locations])
    assert source.stat().st_mode & 0o777 == 0o640
    assert_computes_layers(source)
    first = snapshot(here)
    tool(source, source, "--fail-if-changed")
    assert snapshot(here) == first


def test_in_place_keeps_a_data_file_that_other_models_may_share(tool):
    source = save_layers(Path("a.onnx"), "shared.bin")
    data = Path("shared.bin").read_bytes()
    assert "no longer uses 'shared.bin'" in tool(source, source).stderr
    assert Path("shared.bin").read_bytes() == data
    assert_computes_layers(source)


def test_in_place_through_a_link_leaves_its_target_whole(tool):
    target = save_layers(Path("a_v2.onnx"), "a_v2.onnx.data")
    Path("a.onnx").symlink_to(target)
    tool("a.onnx", "a.onnx")
    assert_computes_layers("a.onnx")
    assert_computes_layers(target)


def copy_of(new, old):
    new.write_bytes(old.read_bytes())


@pytest.mark.parametrize("source", ["a.onnx", "in.onnx"])
@pytest.mark.parametrize("second_name", [copy_of, Path.hardlink_to, Path.symlink_to])
def test_the_data_of_a_backup_is_not_replaced(tool, here, second_name, source):
    save_layers(Path("in.onnx"), "in.onnx.data")
    second_name(Path("a.onnx"), save_layers(Path("a.onnx"), "a.onnx.data").rename("a.onnx.bak"))
    before = snapshot(here)
    assert "'a.onnx.bak' keeps" in tool(source, "a.onnx", "--data-name", "a.onnx.data", status=2).stderr
    assert snapshot(here) == before
    assert "goes to 'a.onnx.2.data'" in tool(source, "a.onnx").stderr
    tool(source, "a.onnx")
    assert names_in(here) == sorted([*before, "a.onnx.2.data"]), "the second run keeps the name"
    assert Path("a.onnx.data").read_bytes() == before["a.onnx.data"]
    assert_computes_layers("a.onnx")


def pointing_at(location):
    return point_at(TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[2]), location)


def with_another_file_missing():
    return holding(pointing_at("gone.bin"), pointing_at("./b.onnx.data")).SerializeToString()


def through_a_link():
    Path("alias").symlink_to("b.onnx.data")
    return holding(pointing_at("alias")).SerializeToString()


def in_a_sparse_tensor():
    model = holding()
    model.graph.sparse_initializer.add().values.CopyFrom(pointing_at("b.onnx.data"))
    return model.SerializeToString()


def as_text():
    return b'<ir_version: 10, opset_import: ["" : 17]> g () => (w) <float[2] w = ["location": "b.onnx.data"]> {}'


def as_text_proto():
    return onnx.serialization.registry.get("textproto").serialize_proto(holding(pointing_at("b.onnx.data")))


def as_json():
    return onnx.serialization.registry.get("json").serialize_proto(holding(pointing_at("b.onnx.data")))


def test_a_compressed_backup_keeps_its_data(tool):
    source = save_layers(Path("a.onnx"), "a.onnx.data")
    Path("a.onnx.gz").write_bytes(gzip.compress(source.read_bytes()))
    assert "'a.onnx.gz' keeps its data" in tool(source, source).stderr


@pytest.mark.parametrize(
    "neighbour", [with_another_file_missing, through_a_link, in_a_sparse_tensor, as_text, as_text_proto, as_json]
)
def test_every_kind_of_user_is_seen(tool, source, neighbour):
    Path("b.onnx.data").write_bytes(bytes(8))
    Path("kept").write_bytes(neighbour())
    assert "'kept' keeps its data" in tool(source, "b.onnx", "--external-data", "always").stderr
    assert Path("b.onnx.data").read_bytes() == bytes(8)
    assert_computes_layers("b.onnx")


def test_a_new_name_replaces_neither_a_model_nor_a_strangers_file(tool, here, source):
    save_layers(Path("b.onnx.data"))
    Path("b.onnx.2.data").write_bytes(b"notes")
    before = snapshot(here)
    assert "goes to 'b.onnx.3.data'" in tool(source, "b.onnx", "--external-data", "always").stderr
    assert before.items() <= snapshot(here).items()


def test_the_input_has_the_outputs_usual_data_name(tool):
    source = save_layers(Path("a.onnx"), "b.onnx.data")
    assert "goes to 'b.onnx.2.data'" in tool(source, "b.onnx").stderr
    assert_computes_layers(source)
    assert_computes_layers("b.onnx")


def test_a_link_to_the_output_is_no_other_user(tool, here):
    source = save_layers(Path("a.onnx"), "a.onnx.data")
    Path("latest.onnx").symlink_to(source)
    assert tool(source, source).stderr == ""
    assert names_in(here) == ["a.onnx", "a.onnx.data", "latest.onnx"]


def test_in_place_with_a_hard_link_in_another_folder(tool, out):
    source = save_layers(Path("a.onnx"), "a.onnx.data")
    out.hardlink_to(source)
    tool(source, source)
    assert_computes_layers(source)


@pytest.mark.parametrize(
    "arguments", [["b.onnx", "--data-name", "kept.onnx"], ["b.onnx", "--data-name", "w.bin"], ["w.bin"]], ids=str
)
def test_files_of_a_neighbouring_model_are_not_replaced(tool, here, source, arguments):
    save_layers(Path("kept.onnx"), "w.bin")
    before = snapshot(here)
    assert "'kept.onnx'" in tool(source, *arguments, status=2).stderr
    assert snapshot(here) == before


def test_new_data_file_is_as_private_as_the_model_that_it_comes_from(tool, source):
    source.chmod(0o600)
    tool(source, source, "--external-data", "always")
    assert Path("in.onnx.data").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("target", ["out/b.onnx", "snapshot/a.onnx"])
def test_hugging_face_cache_of_links(tool, out, target):
    for folder in ("blobs", "snapshot"):
        Path(folder).mkdir()
    save_layers(Path("snapshot/a.onnx"), "a.onnx_data")
    for blob, link in enumerate(sorted(Path("snapshot").iterdir())):
        link.rename(f"blobs/{blob}")
        link.symlink_to(f"../blobs/{blob}")
    blobs = snapshot(Path("blobs"))
    tool("snapshot/a.onnx", target)
    assert_computes_layers(target)
    assert snapshot(Path("blobs")) == blobs


def test_more_data_files_than_a_process_may_open(tool, here):
    tensors = [TensorProto(name=f"w{i}", data_type=TensorProto.UINT8, dims=[WEIGHT_BYTES]) for i in range(200)]
    for index, tensor in enumerate(tensors):
        Path(f"a.onnx_data_{index}").write_bytes(bytes([index]) * WEIGHT_BYTES)
        point_at(tensor, f"a.onnx_data_{index}")
    source = save(holding(*tensors), Path("a.onnx"))
    tool(source, "b.onnx", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (160, 160)))
    assert len(names_in(here)) == 2 * 201
    assert [set(values) for values in initializers("b.onnx").values()] == [{index} for index in range(200)]
