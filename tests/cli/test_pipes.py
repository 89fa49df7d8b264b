"""Standard input and output, and other things that cannot be replaced."""

import json
import os
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.files import assert_computes_layers, names_in, save, save_layers, save_zeros
from tests.support.text_models import build_model


@pytest.fixture
def expected(tool, source):
    tool(source, "expected.onnx")
    return Path("expected.onnx").read_bytes()


@pytest.mark.parametrize("names", [("-", "-"), ("/dev/stdin", "/dev/stdout")])
def test_pipe_to_pipe(tool, source, expected, either_io, names):
    done = tool(*names, input=source.read_bytes(), text=False)
    assert done.stdout == expected
    assert b"split-tree" in done.stderr, "the summary moves to standard error"


def test_redirected_files(tool, source, expected):
    with source.open("rb") as stdin, Path("out.onnx").open("ab") as stdout:
        tool("-", "-", stdin=stdin, stdout=stdout)
    assert Path("out.onnx").read_bytes() == expected


def test_named_pipe_is_written_into(tool, source, expected):
    pipe = Path("pipe")
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(tool, source, pipe)
        assert pipe.read_bytes() == expected
        run.result()
    assert stat.S_ISFIFO(pipe.stat().st_mode)


def test_external_data_goes_inline_into_a_pipe(tool):
    Path("out.onnx").write_bytes(tool(save_layers(Path("a.onnx"), "a.onnx.data"), "-", text=False).stdout)
    Path("a.onnx.data").unlink()
    assert_computes_layers("out.onnx")


def test_a_piped_model_cannot_have_data_files(tool):
    piped = save_layers(Path("a.onnx"), "a.onnx.data").read_bytes()
    assert b"Pass the model's path" in tool("-", "out.onnx", input=piped, text=False, status=3).stderr


def test_empty_standard_input(tool, here):
    assert "standard input is empty" in tool("-", "out.onnx", input="", status=3).stderr
    assert names_in(here) == []


def test_an_invalid_model_never_enters_the_pipe(tool):
    source = save(build_model("g (float[2] x) => (float[2] y) { y = Relu (x, x) }"), Path("in.onnx"))
    assert tool(source, "-", status=3).stdout == ""


@pytest.mark.parametrize("flags", [["--external-data", "always"], ["--data-name", "w"], ["--report", "-"]])
def test_what_cannot_share_standard_output_with_the_model(tool, source, flags):
    assert tool(source, "-", *flags, status=2).stdout == ""


def test_report_on_standard_output_is_alone_there(tool, source):
    done = tool(source, "out.onnx", "--report", "-", "--explain", "-v")
    assert json.loads(done.stdout)["changed"]
    assert "bit-identical" in done.stderr


def test_reader_that_has_gone(tool, source):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as stdout:
        assert "Broken pipe" in tool(source, "-", stdout=stdout, status=5).stderr


def test_reader_that_leaves_halfway(tool):
    command = [tool.path, save_zeros(Path("in.onnx"), 2**24), "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert b"Broken pipe" in process.stderr.read()
    assert process.returncode == 5


def test_writer_that_leaves_halfway(tool, source):
    assert b"is truncated" in tool("-", source, input=source.read_bytes()[:9000], text=False, status=3).stderr
    assert_computes_layers(source)


def test_closed_standard_streams_do_not_put_the_log_into_the_model(tool, source, expected, either_io):
    tool(source, "out.onnx", "-q", "-v", preexec_fn=lambda: os.closerange(1, 3))
    assert Path("out.onnx").read_bytes() == expected


def test_report_to_standard_error_keeps_the_log_that_it_joins(tool, source):
    log = Path("log")
    log.write_text("earlier\n")
    with log.open("a") as stderr:
        tool(source, "out.onnx", "-q", "--report", "/dev/stderr", stderr=stderr)
    assert log.read_text().startswith("earlier\n{")
