"""Colour and progress appear only on a terminal, and names from a model stay text."""

import fcntl
import json
import os
import pty
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.files import save, save_zeros
from tests.support.text_models import build_model

ESCAPE = b"\x1b"
HOSTILE = '\x1b]0;title\x07\r\n"\\{}%n\u202e\u009b'


@pytest.fixture
def terminal(monkeypatch):
    """The end to write to, and a function that closes it and returns what was shown."""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    screen, device = pty.openpty()

    def shown():
        os.close(device)
        text = b""
        with suppress(OSError):  # how a terminal reports its end
            while chunk := os.read(screen, 4096):
                text += chunk
        return text

    yield device, shown
    os.close(screen)


def write_slowly(tool, stderr, *flags):
    """A reader that waits makes a long write out of a small model."""
    command = [tool.path, save_zeros(Path("in.onnx"), 2**21, 2**21), "-", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr) as process:
        assert fcntl.fcntl(process.stdout, fcntl.F_GETPIPE_SZ) < 2**21
        process.stdout.read(1)
        time.sleep(0.6)
        process.stdout.read()
    assert process.returncode == 0


def test_progress_bar_is_drawn_and_erased(tool, terminal):
    device, shown = terminal
    write_slowly(tool, device)
    bar, _, summary = shown().partition(b" \r")
    assert b"\rwriting [#" in bar
    assert b"of 4.0 MiB" in bar
    assert b"writing [" not in summary


def test_no_progress_bar_when_quiet(tool, terminal):
    device, shown = terminal
    write_slowly(tool, device, "-q")
    assert shown() == b""


def test_no_progress_bar_in_a_log_file(tool):
    with Path("log").open("wb") as log:
        write_slowly(tool, log)
    assert b"\r" not in Path("log").read_bytes()


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour(tool, terminal, monkeypatch, no_color):
    device, shown = terminal
    monkeypatch.setenv("NO_COLOR", no_color)
    tool("nowhere.onnx", "out.onnx", stderr=device, status=3)
    assert (ESCAPE in shown()) == (not no_color)


def test_a_terminal_is_no_place_for_a_model(tool, terminal, source):
    device, shown = terminal
    assert "terminal" in tool(source, "-", stdout=device, status=2).stderr
    assert "terminal" in tool("-", "out.onnx", stdin=device, status=2).stderr
    assert shown() == b""


@pytest.fixture
def hostile():
    """Its names hold escape sequences, format directives and a byte that is not UTF-8."""
    model = build_model("g (float[N] x) => (float[M] o0) { $o*7 = Split (x) }", 11)
    node = model.graph.node[0]
    model.producer_name = node.name = node.input[0] = model.graph.input[0].name = HOSTILE + "@@"
    path = save(model, Path("in.onnx"))
    path.write_bytes(path.read_bytes().replace(b"@@", b"\xff\x00"))
    return path


@pytest.mark.parametrize("arguments", ["in.onnx out.onnx --explain -v", "inspect in.onnx", "inspect in.onnx --text"])
def test_names_are_escaped_for_the_terminal(tool, hostile, arguments):
    done = tool(*arguments.split(), status=None, text=False)
    text = (done.stdout + done.stderr).decode()
    assert "\\x1b]0;title\\x07" in text
    assert text.replace("\n", "").isprintable()


def test_names_survive_in_json_and_in_the_model(tool, hostile):
    report = json.loads(tool(hostile, "out.onnx", "--report", "-", status=1).stdout)
    assert report["passes"][1]["declined"][0]["node"] == HOSTILE + "\ufffd\x00"
    assert Path("out.onnx").read_bytes() == hostile.read_bytes()
