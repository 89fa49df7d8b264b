"""Run the onnx-rewrite program from Python."""

from __future__ import annotations

import functools
import json
import os
import re
import subprocess
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Union

__all__ = ["RewriteError", "program_path", "rewrite"]

Report = dict[str, Any]
_Path = Union[str, "os.PathLike[str]"]
_Scalar = Union[_Path, int, float]
_Value = Union[_Scalar, Sequence[_Scalar], Mapping[str, Union[int, Sequence[int]]], None]


class RewriteError(Exception):
    """The program did not exit 0. With `status` 1 the output is written.

    Otherwise it is untouched, unless only the write of a report file failed.
    `report` is None if the program ended before it could write one. A negative `status` is a signal's number.
    """

    def __init__(self, message: str, status: int, report: Report | None) -> None:
        super().__init__(message, status, report)  # All three, so that it can cross between processes.
        self.status = status
        self.report = report

    def __str__(self) -> str:
        return f"{self.args[0]} (exit status {self.status})"


def program_path() -> Path:
    """The native program that was installed with this package, whatever is on PATH."""
    # An editable installation leaves this file in the checkout.
    for prefix in (*Path(__file__).absolute().parents, Path(sysconfig.get_path("data"))):
        program = prefix / "bin" / "onnx-rewrite"
        if program.is_file() and (prefix / "libexec" / "onnx-rewrite").is_dir():
            return program
    raise FileNotFoundError(
        f"there is no bin/onnx-rewrite above {__file__}. Install the wheel again. "
        "pip leaves the program out if --target names a folder that has a bin already"
    )


def rewrite(
    src: _Path,
    dst: _Path | None = None,
    *,
    optimize: bool | None = None,
    verify: bool | None = None,
    dry_run: bool | None = None,
    **options: _Value,
) -> Report:
    """Rewrite the model at `src` into `dst`, and return the JSON report. Raises `RewriteError`.

    Each keyword is a long option of the program, with `_` for `-`, and None leaves it out:

        rewrite("in.onnx", "out.onnx", optimize=True, fold_affine=False, max_outputs=4, dim={"batch": 1})

    A list repeats its option, or is joined with commas where the option takes a LIST.
    A mapping gives `NAME:VALUES` for each entry.
    """
    options = {"optimize": optimize, "verify": verify, "dry_run": dry_run, **options}
    flags = [flag for name, value in options.items() for flag in _flags(name, value)]
    paths = [_file_name(path) for path in (src, dst) if path is not None]
    command = [str(program_path()), "--quiet", "--report=-", *flags, "--", *paths]
    done = _run(command)
    report = _report_in(done.stdout)
    if done.returncode != 0 or report is None:
        message = done.stderr.decode(errors="replace").replace("onnx-rewrite: error: ", "").strip()
        raise RewriteError(message or "onnx-rewrite ended without a report", done.returncode, report)
    return report


def _run(command: list[str]) -> subprocess.CompletedProcess[bytes]:
    """On an exception, subprocess.run would kill the program before it has removed its temporary files."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe) as process:
        try:
            output, errors = process.communicate()
        except BaseException:
            process.terminate()
            process.wait()
            raise
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def _file_name(path: _Path) -> str:
    name = os.fsdecode(path)
    return "./-" if name == "-" else name


@functools.cache
def _placeholders() -> dict[str, str]:
    """What each option takes, such as FILE or LIST. The program says, so that a new option needs no line here."""
    manual = _run([str(program_path()), "--help"]).stdout.decode(errors="replace")
    options = re.findall(r"^ {2,10}--([-\w]+) (\S+)", manual, re.MULTILINE)
    return {name.replace("-", "_"): placeholder for name, placeholder in options}


def _flags(name: str, value: _Value) -> Iterator[str]:
    if value is None or (name.startswith("no_") and not value):
        return
    placeholder = _placeholders().get(name, "")
    if isinstance(value, bool) and placeholder in ("FILE", "PATH", "NAME"):
        raise TypeError(f"{name} takes a name, not {value}. Pass None to leave it out")
    if isinstance(value, Mapping):
        texts = [f"{key}:{_text(numbers)}" for key, numbers in value.items()]
    elif isinstance(value, Sequence) and not isinstance(value, (str, bytes)) and placeholder != "LIST":
        texts = [_text(item) for item in value]
    else:
        texts = [_text(value)]
    for text in texts:
        if not text:  # The program would take the next argument for the value.
            raise ValueError(f"{name} is empty. Pass None to leave it out")
        yield f"--{name.replace('_', '-')}={text}"


def _text(value: _Scalar | Sequence[_Scalar]) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, Sequence):
        return ",".join(map(_text, value))
    if isinstance(value, (set, frozenset)):
        raise TypeError(f"{value!r} is no list. Pass a list or a tuple")
    return str(value)


def _report_in(output: bytes) -> Report | None:
    try:
        report: Report = json.loads(output)
    except ValueError:
        return None
    return report
