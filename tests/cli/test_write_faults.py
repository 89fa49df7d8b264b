"""A kill, an interrupt or a full disk at every step of the write, and a second run in the middle of the first."""

import errno
import fcntl
import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.cli.stepping import SteppedRun
from tests.support.files import assert_computes_layers, names_in, save_layers, save_zeros, snapshot

BACKUP = Path("a.onnx.onnx-rewrite-backup")
CHANGES_THE_DISK = {"write", "copy_file_range", "mkdir", "link", "rename", "unlink", "rmdir"}
NEEDS_SPACE = {"fallocate", "write", "copy_file_range", "fsync", "close", "mkdir", "link", "rename"}


def one_file():
    return save_layers(Path("a.onnx"))


def with_data():
    """Its tensors move to other offsets, so the old model with the new data would be a wrong one."""
    return save_layers(Path("a.onnx"), "a.onnx.data")


def to_a_new_name():
    return save_layers(Path("in.onnx"), "in.onnx.data")


def after_a_late_kill():
    BACKUP.mkdir()
    for name in ("a.onnx", "a.onnx.data", *(f"a.onnx.data_{shard}" for shard in range(1, 5))):
        (BACKUP / name).write_bytes(b"replaced long ago")
    return with_data()


SCENES = [
    (one_file, "linux"),
    (one_file, "portable"),
    (with_data, "linux"),
    (with_data, "portable"),
    (to_a_new_name, "linux"),
]


class Rehearsal:
    """A run onto `a.onnx` that has been watched once, and can be replayed up to any of its calls."""

    def __init__(self, tool, prepare):
        self.tool, self.prepare = tool, prepare
        self.arguments = (prepare(), "a.onnx", "--skip-check")
        self.old = snapshot(Path())
        with SteppedRun(tool, *self.arguments) as run:
            self.calls = list(run.calls())
            assert run.finish() == (0, "")
        self.new = snapshot(Path())
        assert self.new != self.old
        assert_computes_layers("a.onnx")

    def held_before_each(self, names):
        steps = [step for step, call in enumerate(self.calls) if call.name in names]
        assert steps
        for step in steps:
            for path in list(Path().iterdir()):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            self.prepare()
            with SteppedRun(self.tool, *self.arguments) as run:
                call = run.hold_at(step)
                assert call.name == self.calls[step].name
                yield run, call


def outside_backup(files):
    return {name: content for name, content in files.items() if not name.startswith(BACKUP.name)}


def recover_as_advised(tool):
    if BACKUP.exists() and "move everything in that folder" in tool("inspect", "a.onnx", status=None).stderr:
        for path in list(BACKUP.iterdir()):
            path.replace(path.name)


@pytest.mark.parametrize(("prepare", "either_io"), [*SCENES, (after_a_late_kill, "linux")], indirect=["either_io"])
def test_kill_at_every_step(tool, here, prepare, either_io):
    rehearsal = Rehearsal(tool, prepare)
    old, new = outside_backup(rehearsal.old), rehearsal.new
    for run, call in rehearsal.held_before_each(CHANGES_THE_DISK):
        assert run.finish(signal.SIGKILL)[0] == -signal.SIGKILL
        for temporary in here.glob(".onnx-rewrite-*.tmp"):
            temporary.unlink()
        if Path("a.onnx").exists():
            assert outside_backup(snapshot(here)) in (old, new), call
        recover_as_advised(tool)
        left = outside_backup(snapshot(here))
        if "a.onnx" not in old | left:  # There was no output, and there is none. Its data may have arrived.
            left.pop("a.onnx.data", None)
        assert left in (old, new), call


@pytest.mark.parametrize(("prepare", "either_io"), SCENES, indirect=["either_io"])
def test_interrupt_at_every_step(tool, here, prepare, either_io):
    rehearsal = Rehearsal(tool, prepare)
    for run, call in rehearsal.held_before_each({"write", "copy_file_range", "mkdir", "link", "rename", "unlink"}):
        assert run.finish(signal.SIGINT)[0] == -signal.SIGINT
        assert snapshot(here) in (rehearsal.old, rehearsal.new), call


@pytest.mark.parametrize(("prepare", "either_io"), SCENES[:4], indirect=["either_io"])
def test_full_disk_at_every_step(tool, here, prepare, either_io):
    rehearsal = Rehearsal(tool, prepare)
    for run, call in rehearsal.held_before_each(NEEDS_SPACE):
        run.fail_call(errno.ENOSPC)
        status, log = run.finish()
        if status == 0:  # It has another way, or was closing what it had not written.
            assert call.name in ("fallocate", "copy_file_range", "close")
            assert snapshot(here) == rehearsal.new, call
        else:
            assert (status, "Free some space" in log) == (5, True), log
            assert snapshot(here) == rehearsal.old, call


@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGALRM", "SIGUSR1", "SIGUSR2"])
def test_other_signals_leave_no_temporary_model_or_report(tool, here, source, monkeypatch, name):
    monkeypatch.setenv("ONNX_REWRITE_PORTABLE_IO", "1")
    sent = signal.Signals[name]
    with SteppedRun(tool, source, "out.onnx", "--report", "report.json") as run:
        run.hold_at(lambda call: call.name == "write")
        assert len(names_in(here)) == 3
        assert run.finish(sent)[0] == -sent
    assert names_in(here) == ["in.onnx"]


def test_interrupt_during_verification(tool, here):
    source = with_data()
    before = snapshot(here)
    with SteppedRun(tool, source, source, "--verify") as run:
        run.hold_at(lambda call: call.name == "open" and call.path.parent.suffix == ".tmp")
        assert run.finish(signal.SIGINT)[0] == -signal.SIGINT
    assert snapshot(here) == before


def test_interrupt_while_a_pipe_is_buffered(tool, here, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(here))
    reader, writer = os.pipe()
    os.close(writer)
    with os.fdopen(reader) as stdin, SteppedRun(tool, "-", "out.onnx", stdin=stdin) as run:
        run.hold_at(lambda call: call.name == "open")
        assert run.finish(signal.SIGINT)[0] == -signal.SIGINT
    assert names_in(here) == []


def test_new_data_is_on_the_disk_before_the_old_model_goes(tool, source):
    with SteppedRun(tool, source, source, "--external-data", "always") as run:
        names = [call.name for call in run.calls()]
    assert names[: names.index("rename")].count("fsync") == 2


def is_locked(folder):
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


@pytest.mark.parametrize(("prepare", "storage"), [(one_file, "never"), (with_data, "always"), (with_data, "never")])
def test_second_run_onto_the_same_output(tool, here, tmp_path_factory, prepare, storage):
    elsewhere = tmp_path_factory.mktemp("second")
    second = (save_zeros(elsewhere / "in.onnx", 5000), "--external-data", storage, "--skip-check")
    tool(*second, elsewhere / "a.onnx")
    of_second = {path.name: path.read_bytes() for path in elsewhere.glob("a.*")}
    first_input = save_layers(elsewhere / "first.onnx", *(["first.onnx.data"] if prepare is with_data else []))

    def prepare_first():
        prepare()
        return first_input

    rehearsal = Rehearsal(tool, prepare_first)
    for first, call in rehearsal.held_before_each({"write", "flock", "rename"}):
        if is_locked(here) and (storage == "always" or BACKUP.exists()):
            with SteppedRun(tool, *second, "a.onnx") as waiting:
                waiting.hold_at(lambda call: call.name == "flock")
                assert first.finish() == (0, "")
                assert waiting.finish() == (0, "")
            assert snapshot(here) == rehearsal.new | of_second, call
        else:
            assert call.name != "rename" or storage == "never", "files are swapped under the lock"
            tool(*second, "a.onnx")
            assert first.finish() == (0, "")
            assert snapshot(here) == rehearsal.new, call


def test_two_runs_in_place_never_pair_a_model_with_the_others_data(tool):
    source = with_data()
    with SteppedRun(tool, source, source) as overtaken:
        overtaken.hold_at(lambda call: call.path.name == "a.onnx.data")
        tool(source, source)
        status, log = overtaken.finish()
    assert_computes_layers(source)
    assert (status, "changed while it was being read" in log) == (3, True)


@pytest.mark.parametrize("output", ["a.onnx", "b.onnx"])
def test_reuse_does_not_point_at_data_that_another_run_has_replaced(tool, here, output):
    source = with_data()
    with SteppedRun(tool, source, output, "--external-data", "reuse") as overtaken:
        overtaken.hold_at(lambda call: call.name == "write")
        tool(source, source)
        before = snapshot(here)
        status, log = overtaken.finish()
    assert (status, "changed while it was being read" in log) == (3, True)
    assert snapshot(here) == before


def test_run_in_place_spares_a_model_that_has_come_in_since(tool, source):
    with SteppedRun(tool, source, source) as run:
        run.hold_at(lambda call: call.name == "write")
        newer = save_zeros(Path("newer.onnx"), 5000).read_bytes()
        Path("newer.onnx").replace(source)
        assert run.finish()[0] == 3
    assert source.read_bytes() == newer


def test_single_file_does_not_cover_up_an_interrupted_replacement(tool, here, source):
    BACKUP.mkdir()
    save_layers(BACKUP / "a.onnx", "a.onnx.data")
    before = snapshot(here)
    assert "move everything in that folder" in tool(source, "a.onnx", status=5).stderr
    assert snapshot(here) == before


def test_new_files_are_in_the_folder_before_the_old_ones_go(tool):
    source = with_data()
    with SteppedRun(tool, source, source) as run:
        names = [call.name for call in run.calls() if call.name in ("rename", "fsync", "unlink")]
    assert names[names.index("unlink") - 2 :][:2] == ["rename", "fsync"]


def test_a_reader_waits_for_a_replacement_that_is_under_way(tool):
    source = with_data()
    with SteppedRun(tool, source, source) as writer:
        writer.hold_at(lambda call: call.name == "link")
        with SteppedRun(tool, "check", source) as reader:
            reader.hold_at(lambda call: call.name == "flock")
            assert writer.finish() == (0, "")
            assert reader.finish() == (0, "")


@pytest.mark.parametrize("moment", ["pread", "fallocate", "fsync"], ids=["load", "write", "publish"])
@pytest.mark.parametrize("victim", ["in.onnx", "data.bin"])
def test_input_that_shrinks(tool, here, victim, moment):
    source = save_layers(Path("in.onnx"), *(["data.bin"] if victim == "data.bin" else []))
    tool(source, "out.onnx", "--no-split-tree")
    with SteppedRun(tool, source, "out.onnx") as run:
        run.hold_at(lambda call: call.name == moment)
        os.truncate(victim, 10_000)
        before = snapshot(here)
        status, log = run.finish()
    assert status == 3
    assert f"{victim}' changed while it was being read" in log or f"{victim}' is too short" in log
    assert snapshot(here) == before
