"""Run the binary under test."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
HANG_SECONDS = 300


@dataclass(frozen=True)
class Tool:
    path: Path

    def __call__(self, *args, status=0, text=True, **options):
        """Require exit `status` (None takes any) and return the CompletedProcess. `options` reach subprocess.run."""
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": HANG_SECONDS}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        done = subprocess.run([self.path, *map(str, args)], text=text, check=False, **defaults | options)
        assert status in (None, done.returncode), f"exit {done.returncode}, expected {status}: {done.stderr}"
        return done
