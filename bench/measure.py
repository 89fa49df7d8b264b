"""Wall time and peak memory of one command."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# A child's peak resident size starts from that of the process that forked it, so the parent has to be tiny.
GNU_TIME = Path(sys.prefix) / "bin" / "time"


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mib: float


def measure(command: Command) -> Sample:
    with tempfile.NamedTemporaryFile("r") as peak_kib:
        timed: Command = [GNU_TIME, "--format=%M", f"--output={peak_kib.name}", *command]
        start = time.perf_counter()
        subprocess.run(timed, capture_output=True, text=True, check=True)
        seconds = time.perf_counter() - start
        return Sample(seconds, int(peak_kib.read()) / 1024)


def median_seconds(samples: list[Sample]) -> float:
    return statistics.median(sample.seconds for sample in samples)
