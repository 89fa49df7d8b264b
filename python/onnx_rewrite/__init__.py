"""Run the onnx-rewrite program from Python."""

from __future__ import annotations

import functools
import json
import os
import re
import subprocess
import sysconfig
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar, Union, overload

__all__ = ["RewriteError", "program_path", "rewrite", "rewrite_in_memory"]

_LONGEST_ARGUMENT = 100_000  # Linux takes 128 KiB.

Report = dict[str, Any]
_Path = Union[str, "os.PathLike[str]"]
_Scalar = Union[_Path, int, float]
_Value = Union[_Scalar, Sequence[_Scalar], Mapping[str, Union[_Scalar, Sequence[_Scalar]]], None]


class _Message(Protocol):
    """What this package needs of an `onnx.ModelProto`, so that it does not depend on `onnx`."""

    def SerializeToString(self) -> bytes: ...  # noqa: N802

    def ParseFromString(self, data: bytes, /) -> object: ...  # noqa: N802


_Model = TypeVar("_Model", bound=Union[_Message, bytes])


class RewriteError(Exception):
    """The program did not exit 0. With `status` 1 the output is written, or for a run in memory is in `model`.

    Otherwise it is untouched, unless only the write of a report file failed.
    `report` is None if the program ended before it could write one. A negative `status` is a signal's number.
    """

    def __init__(self, message: str, status: int, report: Report | None) -> None:
        super().__init__(message, status, report)  # All three, so that it can cross between processes.
        self.status = status
        self.report = report
        self.model: Any = None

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


@overload
def rewrite(src: _Path, dst: _Path | None = None, **options: _Value) -> Report: ...
@overload
def rewrite(src: _Message | bytes, dst: _Path, **options: _Value) -> Report: ...
@overload
def rewrite(src: _Model, dst: None = None, **options: _Value) -> _Model: ...
def rewrite(src: Any, dst: _Path | None = None, **options: _Value) -> Any:
    """Rewrite the model at `src` into `dst`, and return the JSON report. Raises `RewriteError`.

    `src` may also be a ModelProto or its bytes. Without `dst`, the result is then returned in the same form, and the
    report's warnings become Python warnings.

    Each keyword is a long option of the program, with `_` for `-`, and None leaves it out:

        rewrite("in.onnx", "out.onnx", optimize=True, fold_affine=False, max_outputs=4, dim={"batch": 1})

    A list repeats its option, or is joined with commas where the option takes a LIST.
    A mapping repeats it for each entry.
    """
    in_memory = not isinstance(src, (str, os.PathLike))
    if in_memory and dst is None and not options.get("dry_run"):
        model, report = rewrite_in_memory(src, **options)
        for warning in report["warnings"]:
            warnings.warn(warning, stacklevel=2)
        return model
    paths = ["-" if in_memory else _file_name(src), *([] if dst is None else [_file_name(dst)])]
    done = _run(_command(options, "-", paths), _serialize(src) if in_memory else b"")
    return _require_success(done, _report_in(done.stdout))


def rewrite_in_memory(model: _Model, **options: _Value) -> tuple[_Model, Report]:
    """Like `rewrite`, but returns the new ModelProto or bytes together with the report. `model` is not changed."""
    if options.get("dry_run"):
        raise ValueError("a dry run makes no model. Call rewrite for its report")
    with tempfile.TemporaryDirectory() as folder:
        report_file = Path(folder, "report.json")
        report_file.touch()
        done = _run(_command(options, str(report_file), ["-", "-"]), _serialize(model))
        report = _report_in(report_file.read_bytes())
    result: Any = _parse_like(model, done.stdout) if done.returncode in (0, 1) else None
    return result, _require_success(done, report, result)


def _serialize(model: _Message | bytes) -> bytes:
    if isinstance(model, (bytes, bytearray, memoryview)):
        return bytes(model)
    if not hasattr(model, "SerializeToString"):
        raise TypeError(f"the model has to be a path, a ModelProto or bytes, not {type(model).__name__}")
    try:
        return model.SerializeToString()
    except Exception as error:  # Each implementation of protobuf raises another.
        advice = "If it is over 2 GB, save it with external data and pass its path"
        raise ValueError(f"protobuf cannot serialize the model: {error}. {advice}") from error


def _parse_like(model: _Message | bytes, data: bytes) -> Any:
    if isinstance(model, (bytes, bytearray, memoryview)):
        return data
    message = type(model)()
    message.ParseFromString(data)
    return message


def _command(options: Mapping[str, _Value], report: str, paths: Sequence[str]) -> list[str]:
    flags = [flag for name, value in options.items() for flag in _flags(name, value)]
    return [str(program_path()), "--quiet", f"--report={report}", *flags, "--", *paths]


def _require_success(done: subprocess.CompletedProcess[bytes], report: Report | None, model: Any = None) -> Report:
    if done.returncode == 0 and report is not None:
        return report
    message = done.stderr.decode(errors="replace").replace("onnx-rewrite: error: ", "").strip()
    error = RewriteError(message or "onnx-rewrite ended without a report", done.returncode, report)
    error.model = model
    raise error


def _run(command: list[str], given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """On an exception, subprocess.run would kill the program before it has removed its temporary files."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            output, errors = process.communicate(given)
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
        separator = "=" if "=" in placeholder else ":"
        texts = [f"{key}{separator}{_entry_text(name, key, entry)}" for key, entry in value.items()]
    elif isinstance(value, Sequence) and not isinstance(value, (str, bytes)) and placeholder != "LIST":
        texts = [_text(item) for item in value]
    else:
        texts = [_text(value)]
    for text in texts:
        if not text:  # The program would take the next argument for the value.
            raise ValueError(f"{name} is empty. Pass None to leave it out")
        if len(text) > _LONGEST_ARGUMENT:
            raise ValueError(
                f"{name} is too long for a command line. Pass the path of a .npy file, or use a config file"
            )
        yield f"--{name.replace('_', '-')}={text}"


def _entry_text(name: str, key: str, value: Any) -> str:
    if name == "metadata" and "=" in key:
        raise ValueError(f"the metadata key {key!r} holds '=', which the program takes for its end")
    if value is None:
        if name != "metadata":
            raise TypeError(f"{name}[{key!r}] is None. Leave the entry out")
        return ""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if name == "input_value" and isinstance(value, (list, tuple)):  # The brackets keep its shape.
        return f"[{','.join(_entry_text(name, key, item) for item in value)}]"
    return _text(value)


def _text(value: _Scalar | Sequence[_Scalar]) -> str:
    if hasattr(value, "tolist"):  # A NumPy array, or one of its numbers.
        return _text(value.tolist())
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
