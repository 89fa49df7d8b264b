"""A write that is cut short, and what the next run makes of one. test_write_faults.py tries every step."""

import resource
from pathlib import Path

import pytest

from tests.support.files import assert_computes_layers, names_in, save_layers, snapshot

BACKUP = Path("a.onnx.onnx-rewrite-backup")


def file_size_limit(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("target", ["a.onnx", "old.onnx", "new.onnx"])
@pytest.mark.parametrize("locations", [[], ["a.onnx_data", "a.onnx_data_1"]], ids=["inline", "second-shard"])
def test_file_size_limit(tool, here, either_io, locations, target):
    source = save_layers(Path("a.onnx"), *locations)
    tool(source, "old.onnx", "--no-split-tree")
    before = snapshot(here)
    assert "cannot write" in tool(source, target, status=5, preexec_fn=file_size_limit(10_000)).stderr
    assert snapshot(here) == before


@pytest.mark.parametrize("step", ["model-aside", "all-aside", "new-data-in"])
def test_recovery_from_a_kill_between_the_renames(tool, here, step):
    source, data = save_layers(Path("a.onnx"), "a.onnx.data"), Path("a.onnx.data")
    BACKUP.mkdir()
    for path in [source] if step == "model-aside" else [source, data]:
        path.rename(BACKUP / path)
    if step == "new-data-in":
        data.write_bytes(b"laid out for the new model")
    other = save_layers(Path("other.onnx"), "other.onnx.data")
    before = snapshot(here)

    for arguments, status in [((source, source), 3), (("check", source), 3), ((other, source), 5)]:
        advice = tool(*arguments, status=status).stderr
        assert f"the old files are in '{BACKUP}'" in advice
        assert "move everything in that folder" in advice
    assert snapshot(here) == before

    for path in list(BACKUP.iterdir()):
        path.replace(path.name)
    tool(source, source)
    assert_computes_layers(source)
    assert not BACKUP.exists()


def test_a_kill_after_the_last_rename_needs_no_recovery(tool, here):
    source = save_layers(Path("a.onnx"), "a.onnx.data")
    BACKUP.mkdir()
    save_layers(BACKUP / source, "a.onnx.data")
    tool(source, source)
    assert names_in(here) == ["a.onnx", "a.onnx.data"]
    assert_computes_layers(source)


def test_data_file_that_has_lost_its_model_is_replaced(tool, here, source):
    Path("out.onnx.data").write_bytes(b"left over")
    tool(source, "out.onnx", "--external-data", "always")
    assert names_in(here) == ["in.onnx", "out.onnx", "out.onnx.data"]
    assert_computes_layers("out.onnx")
