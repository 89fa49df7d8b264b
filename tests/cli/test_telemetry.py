"""ONNX Runtime's telemetry is off before it loads. No test here loads the real runtime, which would try to upload."""

import os
import subprocess
import sys

import pytest

from tests.support.tool import ROOT

VARIABLE = "ORT_DISABLE_TELEMETRY"
COMPILER = ROOT / ".tools/build/bin/x86_64-conda-linux-gnu-gcc"
MOCK = r"""
#include <stdio.h>
#include <stdlib.h>
__attribute__((constructor)) static void report(void) {
  const char* value = getenv("ORT_DISABLE_TELEMETRY");
  fprintf(stderr, "loaded with %s\n", value ? value : "nothing");
}
"""


@pytest.fixture(scope="module")
def mock_runtime(tmp_path_factory):
    """A library that prints the variable as it loads."""
    library = tmp_path_factory.mktemp("mock") / "libmock.so"
    subprocess.run([COMPILER, "-shared", "-fPIC", "-x", "c", "-", "-o", library], input=MOCK, text=True, check=True)
    return library


def environment(value=None):
    others = {name: text for name, text in os.environ.items() if name != VARIABLE}
    return others if value is None else others | {VARIABLE: value}


def load_in_python(library, preamble):
    command = [sys.executable, "-c", f"{preamble}; import ctypes, sys; ctypes.CDLL(sys.argv[1])", library]
    return subprocess.run(command, cwd=ROOT, env=environment(), capture_output=True, text=True, check=True).stderr


def test_the_mock_notices_an_unset_variable(mock_runtime):
    assert load_in_python(mock_runtime, "pass") == "loaded with nothing\n"


@pytest.mark.parametrize("value", [None, "0"])
def test_the_tool_turns_it_off(tool, source, mock_runtime, value):
    done = tool(source, "out.onnx", "-O", "--verify", "--ort-library", mock_runtime, status=5, env=environment(value))
    assert "loaded with 1\n" in done.stderr


@pytest.mark.parametrize("package", ["tests", "bench"])
def test_our_python_turns_it_off(mock_runtime, package):
    assert load_in_python(mock_runtime, f"import {package}") == "loaded with 1\n"
