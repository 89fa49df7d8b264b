from pathlib import Path

import pytest

from tests.support.files import save_layers


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Each test runs in an empty folder of its own."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def source():
    """`in.onnx`, a single file with one wide Split."""
    return save_layers(Path("in.onnx"))


@pytest.fixture(params=["linux", "portable"])
def either_io(request, monkeypatch):
    """Runs the test with the calls that only Linux has, and without."""
    monkeypatch.setenv("ONNX_REWRITE_PORTABLE_IO", "1" if request.param == "portable" else "0")
    return request.param
