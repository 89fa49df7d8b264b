"""Press Tab in a real shell."""

import os
import pty
import re
import select
import subprocess

from tests.support.tool import HANG_SECONDS

# What is typed, and the words that the shell makes of it, in a folder that prepare_files() has filled.
COMPLETIONS = {
    "--max-o\t": ["--max-outputs"],
    "in.onnx out.onnx --no-fold-b\t": ["in.onnx", "out.onnx", "--no-fold-batchnorm"],
    "ins\t": ["inspect"],
    "in.onnx ins\t": ["in.onnx", "ins"],
    "inspect --te\t": ["inspect", "--text"],
    "-q check --fu\t": ["-q", "check", "--full-check"],
    "check --max-o\t": ["check", "--max-o"],
    "my\t": ["my model.onnx"],
    "fol\t\t": ["folder/inner.onnx"],
    "--report my\t": ["--report", "my model.onnx"],
    "--report=my\t": ["--report=my model.onnx"],
    "--max-outputs my\t": ["--max-outputs", "my"],
    "--only simplify,fold-b\t": ["--only", "simplify,fold-batchnorm"],
    "--only=input-t\t": ["--only=input-tree"],
    "--completion z\t": ["--completion", "zsh"],
}


def prepare_files(folder):
    (folder / "folder").mkdir()
    (folder / "folder/inner.onnx").touch()
    (folder / "my model.onnx").touch()


def assert_completes(shell, set_up, program, folder):
    """Types each line of COMPLETIONS into the interactive `shell`, after the command `set_up`."""
    prepare_files(folder)
    environment = {"PATH": f"{program.parent}:/usr/bin:/bin", "HOME": folder, "TERM": "dumb", "PS1": "READY> "}
    keyboard, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(shell, cwd=folder, env=environment, start_new_session=True, **streams) as process:
        try:
            _enter(keyboard, f"""show() {{ shift; printf '<%s>' "$@"; printf '%s\\n' END''ED; }}; {set_up}; show a b""")
            # Ctrl-A goes to the start of the line, so that the completed words are shown and not run.
            found = {typed: _enter(keyboard, f"onnx-rewrite {typed}\x01show ") for typed in COMPLETIONS}
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
    assert found == COMPLETIONS


def _enter(keyboard, line):
    os.write(keyboard, f"{line}\n".encode())
    screen = b""
    while not re.search(rb"ENDED.*READY> ", screen, re.DOTALL):
        assert select.select([keyboard], [], [], HANG_SECONDS)[0], screen
        screen += os.read(keyboard, 4096)
    return re.findall(r"<([^<>]*)>", screen.decode())
