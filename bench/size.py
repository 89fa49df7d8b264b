"""Whether time and memory grow in step with the model: each large model beside one of a tenth its size.

./dev python -m bench.size [NAME...] [-- FLAGS OF THE TOOL]. Exits 1 if a run fails or a ratio is over the target.
"""

import argparse
import math
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from onnx import GraphProto, ModelProto, TensorProto, helper

ROOT = Path(__file__).parents[1]
GNU_TIME = Path(sys.prefix) / "bin" / "time"
SCALE = 10
MOST_GROWTH = 2 * SCALE  # leaves room for caches and noise; quadratic growth would be SCALE squared
FLOAT = TensorProto.FLOAT


def new_model(width: int) -> ModelProto:
    """From `x` to `y`. Nodes are added in place, since copying a million of them is slow."""
    x, y = (helper.make_tensor_value_info(name, FLOAT, ["batch", width]) for name in "xy")
    graph = helper.make_graph([], "g", [x], [y])
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)])


def add(graph: GraphProto, op: str, inputs: Iterable[str], outputs: Iterable[str], **integers: int) -> None:
    attributes = [helper.make_attribute(name, value) for name, value in integers.items()]
    graph.node.add(op_type=op, input=inputs, output=outputs, attribute=attributes)


def blocks(nodes: int, _folder: Path) -> ModelProto:
    """Blocks of 20 nodes, each with a wide Split, shape arithmetic in int64, and a Mul and an Add to fold."""
    model = new_model(8)
    graph = model.graph
    graph.initializer.append(helper.make_tensor("matrix", FLOAT, [8, 8], [0.125] * 64))
    graph.initializer.append(helper.make_tensor("row", FLOAT, [8], [0.5] * 8))
    graph.initializer.append(helper.make_tensor("first", TensorProto.INT64, [1], [0]))
    graph.initializer.append(helper.make_tensor("rest", TensorProto.INT64, [1], [-1]))
    last = "x"
    for block in range(nodes // 20):
        a, b, c, shape, batch, sizes, joined, reshaped = (f"{name}{block}" for name in "abcdefgh")
        parts, activated = ([f"{stem}{block}_{part}" for part in range(8)] for stem in "pq")
        add(graph, "MatMul", [last, "matrix"], [a])
        add(graph, "Mul", [a, "row"], [b])
        add(graph, "Add", [b, "row"], [c])
        add(graph, "Split", [c], parts, axis=1, num_outputs=8)
        for part, result in zip(parts, activated, strict=True):
            add(graph, "Relu", [part], [result])
        add(graph, "Concat", reversed(activated), [joined], axis=1)
        add(graph, "Shape", [joined], [shape])
        add(graph, "Gather", [shape, "first"], [batch])
        add(graph, "Concat", [batch, "rest"], [sizes], axis=0)
        add(graph, "Reshape", [joined, sizes], [reshaped])
        add(graph, "Identity", [reshaped], [f"i{block}"])
        add(graph, "Add", [f"i{block}", c], [f"j{block}"])
        add(graph, "Tanh", [f"j{block}"], [last := f"k{block}"])
    graph.node[-1].output[0] = "y"
    return model


def tangle(nodes: int, _folder: Path) -> ModelProto:
    """Operators and operands are drawn at random, so that no part of it repeats another."""
    draw = random.Random(1)
    model = new_model(8)
    values = ["x"]
    for index in range(nodes):
        operands = values[-1:]
        op = draw.choice(("Relu", "Tanh", "Neg", "Softmax", "Identity", "Add", "Sub", "Max", "Mul", "MatMul"))
        if op in ("Mul", "MatMul"):
            dims = [8] if op == "Mul" else [8, 8]
            numbers = [draw.random() for _ in range(math.prod(dims))]
            model.graph.initializer.add(name=f"w{index}", data_type=FLOAT, dims=dims, float_data=numbers)
            operands.append(f"w{index}")
        elif op in ("Add", "Sub", "Max"):
            operands.append(draw.choice(values[-20:]))
        values.append(f"v{index}")
        add(model.graph, op, operands, values[-1:])
    model.graph.node[-1].output[0] = "y"
    return model


def chain(depth: int, _folder: Path) -> ModelProto:
    """The Split at its end needs a length that is only stated at its start."""
    model = new_model(8)
    names = ["x", *(f"v{index}" for index in range(depth))]
    for index in range(depth):
        add(model.graph, ("Relu", "Neg", "Identity")[index % 3], [names[index]], [names[index + 1]])
    parts = [f"p{index}" for index in range(8)]
    add(model.graph, "Split", names[-1:], parts, axis=1, num_outputs=8)
    add(model.graph, "Concat", reversed(parts), ["y"], axis=1)
    return model


def split(outputs: int, _folder: Path) -> ModelProto:
    model = new_model(outputs)
    parts = [f"p{index}" for index in range(outputs)]
    add(model.graph, "Split", ["x"], parts, axis=1, num_outputs=outputs)
    add(model.graph, "Concat", reversed(parts), ["y"], axis=1)
    return model


def external(size: int, folder: Path) -> ModelProto:
    """MatMuls of 100 MB each, in one data file."""
    width = 5000
    model = new_model(width)
    row = bytes.fromhex("0000803a") * width
    last = "x"
    with (folder / "in.onnx.data").open("wb") as data:
        for layer in range(size // (len(row) * width)):
            weight = model.graph.initializer.add(name=f"w{layer}", data_type=FLOAT, dims=[width, width])
            weight.data_location = TensorProto.EXTERNAL
            for key, value in {"location": "in.onnx.data", "offset": data.tell(), "length": len(row) * width}.items():
                weight.external_data.add(key=key, value=str(value))
            data.writelines([row * 100] * (width // 100))
            add(model.graph, "MatMul", [last, weight.name], [last := f"v{layer}"])
    model.graph.node[-1].output[0] = "y"
    return model


WORKLOADS: dict[str, tuple[Callable[[int, Path], ModelProto], int]] = {
    "nodes": (blocks, 1_000_000),
    "tangle": (tangle, 1_000_000),
    "chain": (chain, 100_000),
    "split": (split, 100_000),
    "external": (external, 10_000_000_000),
}


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    peak_mib: float


def run_once(command: Sequence[str | Path], folder: Path) -> Cost:
    """Processor time, which a busy machine disturbs less than it does the clock."""
    figures = folder / "figures"
    subprocess.run([GNU_TIME, "--format=%U %S %M", f"--output={figures}", *command], check=True)
    user, system, peak_kib = map(float, figures.read_text().split())
    for output in folder.glob("out.*"):
        output.unlink()
    return Cost(max(user + system, 0.01), peak_kib / 1024)


def measure(name: str, size: int, options: argparse.Namespace, flags: Sequence[str]) -> Cost:
    with tempfile.TemporaryDirectory(dir=options.folder) as temporary:
        folder = Path(temporary)
        (folder / "in.onnx").write_bytes(WORKLOADS[name][0](size, folder).SerializeToString())
        command = [options.tool, folder / "in.onnx", folder / "out.onnx", "--quiet", *flags]
        return min((run_once(command, folder) for _ in range(options.runs)), key=lambda cost: cost.cpu_seconds)


def parse_options(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--tool", type=Path, default=ROOT / "build" / "onnx-rewrite")
    parser.add_argument("--folder", type=Path, default=ROOT / ".cache" / "bench", help="needs 20 GB during the run")
    parser.add_argument("--runs", type=int, default=3, help="the quickest counts")
    options = parser.parse_args(words)
    if unknown := set(options.names) - WORKLOADS.keys():
        parser.error(f"there is no workload {', '.join(sorted(unknown))}")
    return options


def main(words: list[str]) -> int:
    end = words.index("--") if "--" in words else len(words)
    options, flags = parse_options(words[:end]), words[end + 1 :]
    options.folder.mkdir(parents=True, exist_ok=True)
    print("| Model | Size | Processor time | Against a tenth | Peak memory | Against a tenth |")
    print("|---|---|---|---|---|---|")
    is_in_step = True
    for name in options.names or WORKLOADS:
        size = WORKLOADS[name][1]
        try:
            small, large = (measure(name, each, options, flags) for each in (size // SCALE, size))
        except subprocess.CalledProcessError as error:
            print(f"| `{name}` | {size:,} | exit status {error.returncode} | | | |")
            is_in_step = False
            continue
        time, memory = large.cpu_seconds / small.cpu_seconds, large.peak_mib / small.peak_mib
        figures = f"{large.cpu_seconds:.2f} s | {time:.1f}x | {large.peak_mib:,.0f} MiB | {memory:.1f}x"
        print(f"| `{name}` | {size:,} | {figures} |", flush=True)
        is_in_step &= max(time, memory) <= MOST_GROWTH
    return 0 if is_in_step else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
