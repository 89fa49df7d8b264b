"""The packages in dist/. ./dev test-packages makes them first."""

import subprocess

import pytest

from tests.packages.outside import hiding_command
from tests.support.files import save
from tests.support.text_models import build_model
from tests.support.tool import ROOT


def pytest_terminal_summary(terminalreporter):
    how = "hidden by a mount namespace" if hiding_command() else "visible, since this system grants no mount namespace"
    terminalreporter.line(f"The checkout and its environments were {how}.")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def model(tmp_path):
    """A BatchNormalization for -O to fold, then a wide Split and a wide Concat."""
    text = """
        g (float[N,8,4,4] x, float[8,8,1,1] w_conv, float[8] w_scale, float[8] w_shift, float[8] w_mean,
           float[8] p_variance)
          => (float[N,8,4,4] y) <int64[8] sizes = {$1*8}> {
          c = Conv (x, w_conv)
          n = BatchNormalization (c, w_scale, w_shift, w_mean, p_variance)
          $o*8 = Split <axis = 1> (n, sizes)
          y = Concat <axis = 1> ($o*-8)
        }"""
    return save(build_model(text), tmp_path / "in.onnx")


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    """The tarball's folder, moved to a path with a space."""
    (tarball,) = (ROOT / "dist").glob("*.tar.gz")
    folder = tmp_path_factory.mktemp("tarball")
    subprocess.run(["tar", "-xf", tarball, "-C", folder], check=True)
    (top,) = folder.iterdir()
    assert tarball.name == f"{top.name}.tar.gz"
    return top.rename(folder / "moved here")
