"""The manual's commands that take too long for CI, and those that CI does not call by name."""

import os
import shlex
import subprocess
import sys

import pytest

from tests.support.manual import blocks
from tests.support.tool import ROOT

SAMPLE = ROOT / "models/wide_split_decoder.onnx"

# Each with a part of what it prints. Flags make the long ones short.
DEV_COMMANDS = {
    "./dev run --version": "ONNX 1.",
    "./dev python -c 'print(6 * 7)'": "42",
    "./dev package": "made dist/",
    "./dev format src/version.cpp": "",
    "./dev fetch-models silero-vad": "silero-vad.onnx",
    "./dev zoo shufflenet-script": "",
    "./dev test-zoo": " passed",
    "./dev fuzz --seeds 0:1000 --jobs 2": " 0 faults",
    "./dev test-sanitize": "PASSED",
    "./dev fuzz-parsers -max_total_time=5": "fuzzing profile",
    "./dev test-browser --survey": "[[operators]]",
    "./dev survey webnn probes -k Gelu": " 0 wrong",
    "./dev test-qnn": "26 of 26 clean",
    "./dev bench-python peers": "bin/python",
    "./dev python -m bench.shape_coverage build/onnx-rewrite": "100.0%",
}

# Their status says whether a time met its target, which is no matter for a test.
BENCHMARKS = {
    "./dev bench nodes-100k --runs 1": "| nodes-100k ",
    "./dev bench ppocr-classifier --runs 1": "`ppocr-classifier`",
    "./dev bench verify ppocr-classifier": "7 of 7 right results pass",
    "./dev python -m bench.size chain --runs 1": " MiB |",
}


def shell(script, folder=ROOT, statuses=(0,), **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = ["bash", "-e", "-c", f"exec 2>&1\n{script}"]
    done = subprocess.run(command, cwd=folder, env=inherited | environment, stdout=subprocess.PIPE, check=False)
    output = done.stdout.decode(errors="replace")
    assert done.returncode in statuses, output[-5000:]
    return output


def assert_verifies(program, folder):
    command = shlex.join(["env", "-i", str(program), str(SAMPLE), "out.onnx", "-O", "--verify"])
    assert "verified" in shell(command, folder)


@pytest.mark.parametrize("command", DEV_COMMANDS)
def test_dev_command(command):
    assert DEV_COMMANDS[command] in shell(command)


@pytest.mark.parametrize("command", BENCHMARKS)
def test_benchmark_prints_its_row(command):
    assert BENCHMARKS[command] in shell(command, statuses=(0, 1))


def test_pip_installs_the_last_commit(tmp_path):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    script = blocks(ROOT / "docs/install.md", "sh")[0].replace("/path/to/clone", shlex.quote(str(ROOT)))
    assert "(ONNX 1." in shell(script, tmp_path, PATH=f"{venv / 'bin'}:{os.environ['PATH']}")
    assert_verifies(venv / "bin/onnx-rewrite", tmp_path)


def test_plain_cmake_builds_tests_and_installs(tmp_path):
    onnx, libraries = ((ROOT / ".tools" / name).resolve() for name in ("onnx", "build"))
    script = blocks(ROOT / "docs/development.md", "sh")[0] + "cmake --install build-plain --prefix installed"
    script = script.replace("-S .", f"-S {shlex.quote(str(ROOT))}")
    script = script.replace('"ONNX;PREFIX"', shlex.quote(f"{onnx};{libraries}"))
    compiler = libraries / "bin/x86_64-conda-linux-gnu-g++"
    output = shell(script, tmp_path, PATH=f"{libraries / 'bin'}:{os.environ['PATH']}", CXX=str(compiler))
    assert "100% tests passed" in output
    assert_verifies(tmp_path / "installed/bin/onnx-rewrite", tmp_path)
