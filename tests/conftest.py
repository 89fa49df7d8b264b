import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support.runtime import is_oldest_runtime  # noqa: E402 (must follow the registration)
from tests.support.tool import ROOT, Tool  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--oldest-runtime", action="store_true", help="run the tests for the oldest ONNX Runtime")


def pytest_configure(config):
    if config.getoption("--oldest-runtime") != is_oldest_runtime():
        raise pytest.UsageError("--oldest-runtime and .tools/oldest-runtime on PYTHONPATH go together")


def fits_runtime(item):
    if item.get_closest_marker("oldest_runtime"):
        return is_oldest_runtime()
    return bool(item.get_closest_marker("both_runtimes")) or not is_oldest_runtime()


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not fits_runtime(item)])
    items[:] = filter(fits_runtime, items)


@pytest.fixture(scope="session")
def tool():
    """Runs the built binary: `tool("in.onnx", "out.onnx", status=0)`."""
    path = Path(os.environ.get("ONNX_REWRITE", ROOT / "build" / "onnx-rewrite")).resolve()
    if not path.is_file():
        pytest.fail(f"there is no {path}: run ./dev build, or set ONNX_REWRITE", pytrace=False)
    return Tool(path)
