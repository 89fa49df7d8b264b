import subprocess

import pytest

from tests.fuzz.rewriter import Server


@pytest.fixture(scope="session")
def served_tool(tool):
    """Like `tool`, in the fuzzer's server, since starting the program takes most of the time for a tiny model."""
    server = Server(tool.path.with_name("onnx-rewrite-server"))

    def run(*args, status=0):
        output, found = server.run([*map(str, args)])
        assert found == status, f"exit {found}, expected {status}: {tool(*args, status=None).stderr}"
        return subprocess.CompletedProcess(args, found, output.decode())

    return run
