import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.tool import ROOT, Tool  # noqa: E402 (must follow the registration)


@pytest.fixture(scope="session")
def tool():
    """Runs the built binary: `tool("in.onnx", "out.onnx", status=0)`."""
    path = Path(os.environ.get("ONNX_REWRITE", ROOT / "build" / "onnx-rewrite")).resolve()
    if not path.is_file():
        pytest.fail(f"there is no {path}: run ./dev build, or set ONNX_REWRITE", pytrace=False)
    return Tool(path)
