"""Print the CPU latency of models before and after folding, with ONNX Runtime's optimizer off and on."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort  # type: ignore[import-untyped]

from models.fetch import CACHE, read_manifest

FLAGS = ("--fold-batchnorm", "--fold-affine")
INPUT_SHAPES = {
    "ppocr-v4-detection": (1, 3, 640, 640),
    "ppocr-v4-recognition": (1, 3, 48, 320),
    "ppocr-classifier": (1, 3, 48, 192),
}
OPTIMIZER_LEVELS = (ort.GraphOptimizationLevel.ORT_DISABLE_ALL, ort.GraphOptimizationLevel.ORT_ENABLE_ALL)
WARM_UP_RUNS = 3


def count_nodes(path: Path) -> int:
    return sum(node.op_type != "Constant" for node in onnx.load(path).graph.node)


def median_milliseconds(paths: list[Path], level: object, shape: tuple[int, ...], runs: int) -> list[float]:
    """The models take turns, so that a change in the machine's load reaches all of them."""
    options = ort.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    sessions = [ort.InferenceSession(path, options, providers=["CPUExecutionProvider"]) for path in paths]
    feeds = {sessions[0].get_inputs()[0].name: np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)}
    seconds: list[list[float]] = [[] for _ in sessions]
    for _ in range(WARM_UP_RUNS + runs):
        for session, samples in zip(sessions, seconds, strict=True):
            start = time.perf_counter()
            session.run(None, feeds)
            samples.append(time.perf_counter() - start)
    return [1000 * statistics.median(samples[WARM_UP_RUNS:]) for samples in seconds]


def measure_model(tool: Path, source: Path, shape: tuple[int, ...], runs: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        folded = Path(folder) / source.name
        subprocess.run([tool, source, folded, "-q", *FLAGS], check=True)
        cells = [source.stem, "x".join(map(str, shape)), f"{count_nodes(source)} → {count_nodes(folded)}"]
        for level in OPTIMIZER_LEVELS:
            before, after = median_milliseconds([source, folded], level, shape, runs)
            cells.append(f"{before:.2f} → {after:.2f} ms ({after / before - 1:+.0%})")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev python -m bench.latency", description=__doc__)
    parser.add_argument("--tool", type=Path, default=Path(__file__).parent.parent / "build" / "onnx-rewrite")
    parser.add_argument("--runs", type=int, default=30, help="measured runs of each model (default: %(default)s)")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    models = {read_manifest()[name].cached_in(CACHE): shape for name, shape in INPUT_SHAPES.items()}
    if missing := [str(path) for path in (args.tool, *models) if not path.exists()]:
        parser.error(f"there is no {', '.join(missing)}; see ./dev build and ./dev fetch-models")
    print("| Model | Input | Nodes | Optimizer off | Optimizer on |\n|---|---|---|---|---|")
    for source, shape in models.items():
        print("|", " | ".join(measure_model(args.tool, source, shape, args.runs)), "|", flush=True)


if __name__ == "__main__":
    main()
