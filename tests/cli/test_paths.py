"""Odd names, links, and folders that cannot be written to."""

import ctypes
import json
import os
from pathlib import Path

import pytest

from tests.support.files import assert_computes_layers, names_in, save_layers, snapshot

WITH_AND_WITHOUT_DATA = pytest.mark.parametrize("locations", [[], ["a.onnx.data"]], ids=["one-file", "with-data"])


def obey_permissions():
    """Root writes anywhere by a capability, which the program that starts next will not have."""
    drop_from_bounding_set, override_permissions = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0) == 0


@WITH_AND_WITHOUT_DATA
def test_read_only_folder(tool, either_io, locations):
    folder = Path("sealed")
    folder.mkdir()
    source = save_layers(folder / "a.onnx", *locations)
    before = snapshot(folder)
    folder.chmod(0o555)
    for target in (source, folder / "new.onnx"):
        assert "a folder that you may write to" in tool(source, target, status=5, preexec_fn=obey_permissions).stderr
    tool(source, "out.onnx", preexec_fn=obey_permissions)
    folder.chmod(0o755)
    assert snapshot(folder) == before
    assert_computes_layers("out.onnx")


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
@pytest.mark.parametrize(
    ("target", "way_out"),
    [("nowhere/out.onnx", "Create its folder"), ("in.onnx/out.onnx", "Create its folder"), (".", "Give a file name")],
)
def test_output_that_cannot_be_created(tool, source, target, way_out, flags):
    assert way_out in tool(source, target, *flags, status=5).stderr


def test_name_too_long_for_its_data_file(tool, here, source):
    target = "n" * (os.pathconf(here, "PC_NAME_MAX") - len(".onnx")) + ".onnx"
    assert "Choose a shorter name" in tool(source, target, "--external-data", "always", status=5).stderr
    assert names_in(here) == ["in.onnx"]


@pytest.mark.parametrize("name", ["two words ", "模型 نموذج é\u0301 🙂", "-x {0} %s $a *'\"", "line\nbreak", "#1"])
def test_names_with_spaces_and_other_scripts(tool, monkeypatch, name):
    monkeypatch.setenv("LC_ALL", "C")
    folder = Path(name).absolute()
    folder.mkdir()
    source, target = save_layers(folder / f"in {name}.onnx", f"in {name}.onnx.data"), folder / f"{name}.onnx"
    tool(source, target, "--report", folder / f"{name}.json")
    assert str(target) in [entry["path"] for entry in json.loads((folder / f"{name}.json").read_text())["written"]]
    tool(target, target)
    assert len(names_in(folder)) == 5
    assert_computes_layers(target)


def test_name_that_is_not_utf8(tool, source):
    target = Path(os.fsdecode(b"caf\xe9.onnx"))
    json.loads(tool(source, target, "--report", "-", text=False).stdout)
    assert_computes_layers(target.rename("out.onnx"))


@WITH_AND_WITHOUT_DATA
@pytest.mark.parametrize("link", [os.link, os.symlink], ids=["hard", "symbolic"])
@pytest.mark.parametrize("source", ["store/a.onnx", "links/a.onnx"], ids=["from-the-target", "in-place"])
def test_a_link_at_the_output_is_replaced_and_its_target_kept(tool, here, link, locations, source):
    store, links = here / "store", here / "links"
    for folder in (store, links):
        folder.mkdir()
    save_layers(store / "a.onnx", *locations)
    for path in store.iterdir():
        link(path, links / path.name)
    before = snapshot(store)
    tool(source, "links/a.onnx")
    assert snapshot(store) == before
    assert [(path.is_symlink(), path.stat().st_nlink) for path in links.iterdir()] == [(False, 1)] * len(before)
    assert_computes_layers(links / "a.onnx")


@WITH_AND_WITHOUT_DATA
def test_in_place_through_a_linked_folder(tool, locations):
    Path("real").mkdir()
    Path("alias").symlink_to("real")
    tool(save_layers(Path("real/a.onnx"), *locations), "alias/a.onnx")
    assert names_in(Path("real")) == ["a.onnx", *locations]
    assert_computes_layers("real/a.onnx")


@pytest.mark.parametrize("leads_to", ["nowhere", "link.onnx"], ids=["broken", "loop"])
def test_link_that_leads_to_nothing(tool, source, leads_to):
    link = Path("link.onnx")
    link.symlink_to(leads_to)
    assert "cannot read 'link.onnx'" in tool(link, "out.onnx", status=3).stderr
    tool(source, link)
    assert not link.is_symlink()
    assert_computes_layers(link)
