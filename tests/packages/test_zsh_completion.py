"""Here, since zsh comes with the packaging environment. tests/cli has bash."""

import shlex

import pytest

from tests.packages.outside import TOOLS
from tests.support.shell import assert_completes


@pytest.mark.parametrize("way", ["fpath", "source"])
def test_tab(unpacked, here, way):
    set_up = "bindkey -e; autoload compinit; compinit -uD"
    if way == "fpath":
        set_up = f"fpath+=({shlex.quote(str(unpacked))}/share/zsh/site-functions); {set_up}"
    else:
        set_up += "; source <(onnx-rewrite --completion zsh)"
    assert_completes([TOOLS / "package/bin/zsh", "-f", "-i"], set_up, unpacked / "bin/onnx-rewrite", here)
