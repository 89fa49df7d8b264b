"""Two ways to call the tool's command line."""

import json
import subprocess
from pathlib import Path
from typing import Any

Report = dict[str, Any]


class CrashError(Exception):
    """The tool ended without a report."""


class Binary:
    """Starts the tool for each command."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __call__(self, *arguments: str | Path) -> Report:
        output, status = self.run([*map(str, arguments), "--quiet", "--report", "-"])
        if status < 0 or not output:
            raise CrashError(f"signal {-status}" if status < 0 else f"exit status {status} without a report")
        report: Report = json.loads(output)
        return report

    def run(self, words: list[str]) -> tuple[bytes, int]:
        done = subprocess.run([self.path, *words], stdin=subprocess.DEVNULL, capture_output=True, check=False)
        return done.stdout, done.returncode


class Server(Binary):
    """Sends each command to one process of server.cpp, and starts another after a crash."""

    process: "subprocess.Popen[bytes] | None" = None

    def run(self, words: list[str]) -> tuple[bytes, int]:
        if not self.process:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen([self.path], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        requests, answers = self.process.stdin, self.process.stdout
        assert requests
        assert answers
        requests.write("\t".join(words).encode() + b"\n")
        requests.flush()
        lines: list[bytes] = []
        for line in answers:
            if line.startswith(b"\0"):
                return b"".join(lines), int(line[1:])
            lines.append(line)
        status, self.process = self.process.wait(), None
        return b"", status
