"""Parse each source of a compile_commands.json by itself, since compiling a folder as one file hides missing includes.

Most of the time goes into the same few headers. So a source starts from a precompiled one, but only from one that it
includes anyway.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
# The largest first.
PRECOMPILED = (
    "passes/lower/operators/rules.h",
    "src/rewrite/pass.h",
    "src/rewrite/outcome.h",
    "src/analysis/shapes/shapes.h",
    "src/ir/model.h",
)


@cache
def headers_of(path: Path) -> frozenset[Path]:
    """The project's own, at any depth."""
    names = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    direct = {header for name in names for header in (ROOT / "src" / name, ROOT / name) if header.is_file()}
    return frozenset(direct.union(*map(headers_of, direct)))


def compiler_of(entry: dict[str, str]) -> list[str]:
    words = shlex.split(entry["command"])
    return [*words[: words.index("-o")], "-w"]


def main(folder: Path) -> int:
    entries = json.loads((folder / "compile_commands.json").read_text())

    def precompile(header: str) -> None:
        stub = folder / Path(header).name
        stub.write_text(f'#include "{ROOT / header}"\n')
        subprocess.run([*compiler_of(entries[0]), "-x", "c++-header", stub, "-o", f"{stub}.gch"], check=True)

    def parse(entry: dict[str, str]) -> int:
        shared = [Path(header).name for header in PRECOMPILED if ROOT / header in headers_of(Path(entry["file"]))]
        start = ["-include", str(folder / shared[0])] if shared else []
        return subprocess.run([*compiler_of(entry), "-fsyntax-only", *start, entry["file"]], check=False).returncode

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(precompile, PRECOMPILED))
        return int(any(list(pool.map(parse, entries))))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
