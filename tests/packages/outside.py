"""Run programs as on a machine that has neither the checkout nor its environments."""

import re
import subprocess
from functools import cache
from pathlib import Path

from tests.support.tool import HANG_SECONDS, ROOT

TOOLS = (ROOT / ".tools").resolve()
GLIBC = re.compile(r"ld-linux-x86-64\.so\.2|lib(c|dl|m|pthread|rt)\.so\.\d")


@cache
def hiding_command():
    """A prefix that covers both with empty folders, in a mount namespace of the program's own.

    It is empty where the system grants no namespace, as in most containers. The loader's trace is then the only proof.
    """
    script = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", TOOLS, ROOT]
    probe = subprocess.run(["env", *command, "test", "!", "-e", ROOT / "dev"], capture_output=True, check=False)
    return command if probe.returncode == 0 else []


def run_outside(*command, status=0, **environment):
    """Run with nothing but `environment`."""
    settings = [f"{name}={value}" for name, value in environment.items()]
    done = subprocess.run(
        [*hiding_command(), "env", "-i", *settings, *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        check=False,
    )
    assert done.returncode == status, f"exit {done.returncode}: {done.stdout}{done.stderr[-3000:]}"
    return done


def run_self_contained(prefix, *command, **environment):
    """Run, and require that ONNX Runtime and every other library but glibc come from `prefix`."""
    done = run_outside(*command, LD_DEBUG="libs", **environment)
    loaded = [Path(path).resolve() for path in re.findall(r"calling init: (.+)", done.stderr)]
    names = [Path(path).name for path in re.findall(r"calling init: (.+)", done.stderr)]
    assert "libonnxruntime.so.1" in names
    for name, path in zip(names, loaded, strict=True):
        assert GLIBC.fullmatch(name) or path.is_relative_to(prefix), path
    for path in re.findall(r"trying file=(.+)", done.stderr):
        assert Path(path).is_absolute(), f"it looked in the current folder for {path}"
        assert not any(Path(path).is_relative_to(place) for place in (ROOT, TOOLS)), path
    return done


def assert_optimizes(prefix, model, *program, **environment):
    """`program` folds and verifies with what `prefix` holds."""
    out = model.with_name("out.onnx")
    summary = run_self_contained(prefix, *program, model, out, "-O", "--verify", **environment).stdout
    assert re.search(r"fold-batchnorm +1 applied", summary)
    assert re.search(r"results +verified", summary)
    assert out.is_file()
