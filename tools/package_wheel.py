"""Hatchling's build hook: puts the native program and its libraries into the wheel.

The libraries go into the wheel's data folder, and not beside the Python package. Installers keep that folder directly
above the scripts, wherever they put site-packages, so one relative run path serves every kind of installation.
"""

from __future__ import annotations

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface  # type: ignore[import-not-found]

TAG = "py3-none-manylinux_2_28_x86_64"


class NativeProgram(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, _version: str, build_data: dict[str, Any]) -> None:
        staged = Path(os.environ.get("ONNX_REWRITE_STAGED") or self.stage())
        build_data["tag"] = TAG
        build_data["pure_python"] = False
        build_data["shared_scripts"] = {str(staged / "bin" / "onnx-rewrite"): "onnx-rewrite"}
        build_data["shared_data"] = {str(staged / folder): folder for folder in ("libexec", "share")}

    def stage(self) -> str:
        self.scratch = TemporaryDirectory()  # It lasts as long as the hook.
        # pip's isolation would hide conda's own modules from it.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        script = Path(self.root, "tools", "package.sh")
        subprocess.run(["bash", script, "stage", self.scratch.name], env=environment, check=True)
        return self.scratch.name
