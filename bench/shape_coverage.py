"""Compare how many ranks and dimensions of the real models each shape inference resolves.

python -m bench.shape_coverage build/onnx-rewrite
"""

import logging
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference  # type: ignore[import-untyped]

from models.fetch import CACHE, read_manifest

FUNCTIONS = {"min", "max", "int", "broadcast", "float_product", "floor", "ceiling", "Min", "Max", "Mod"}


@dataclass(frozen=True)
class Coverage:
    ranks: int
    dims: int


def graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs(attribute.g)


def inner_values(model: onnx.ModelProto) -> set[str]:
    """Node outputs at every depth, without constants and the graph outputs, which are stated anyway."""
    found = set()
    for graph in graphs(model.graph):
        found |= {name for node in graph.node if node.op_type != "Constant" for name in node.output if name}
    return found - {value.name for graph in graphs(model.graph) for value in graph.output}


def with_named_inputs(path: Path) -> onnx.ModelProto:
    """Every dynamic input dimension gets a plain name, so that all three tools can refer to it."""
    model = onnx.load(path)
    for index, value in enumerate(model.graph.input):
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if dim.dim_value <= 0 and not dim.dim_param.isidentifier():
                dim.dim_param = f"in{index}_{axis}"
    return model


def coverage(original: onnx.ModelProto, inferred: onnx.ModelProto) -> Coverage:
    """A dimension is resolved if it is a number, or an expression in the inputs' symbols alone."""
    known = FUNCTIONS | {dim.dim_param for value in original.graph.input for dim in value.type.tensor_type.shape.dim}
    counted = inner_values(original)
    tensors = {v.name: v.type.tensor_type for g in graphs(inferred.graph) for v in g.value_info if v.name in counted}
    shapes = [tensor.shape for tensor in tensors.values() if tensor.HasField("shape")]

    def is_resolved(dim: onnx.TensorShapeProto.Dimension) -> bool:
        if dim.HasField("dim_value"):
            return dim.dim_value >= 0
        return bool(dim.dim_param) and set(re.findall(r"[A-Za-z_]\w*", dim.dim_param)) <= known

    return Coverage(len(shapes), sum(is_resolved(dim) for shape in shapes for dim in shape.dim))


def by_tool(tool: Path, model: onnx.ModelProto) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        onnx.save(model, path)
        subprocess.run([tool, path, path, "--only", "infer-shapes", "-q"], check=True)
        return onnx.load(path)


def by_onnx(model: onnx.ModelProto) -> onnx.ModelProto:
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def by_runtime(model: onnx.ModelProto) -> onnx.ModelProto:
    """With auto_merge. Where the script gives up, what it had found until then counts."""
    logging.getLogger(SymbolicShapeInference.__module__).setLevel(logging.ERROR)
    inference = SymbolicShapeInference(int_max=2**31 - 1, auto_merge=True, guess_output_rank=False, verbose=0)
    inference._preprocess(model)
    try:
        while inference.run_:
            inference._infer_impl()
    except (AssertionError, AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        print(f"symbolic_shape_infer stopped with {type(error).__name__}", file=sys.stderr)
    inferred: onnx.ModelProto = inference.out_mp_
    return inferred


PEERS: dict[str, Callable[[onnx.ModelProto], onnx.ModelProto]] = {"ONNX": by_onnx, "symbolic_shape_infer": by_runtime}


def compare(tool: Path, model: onnx.ModelProto) -> dict[str, Coverage]:
    results = {"onnx-rewrite": by_tool(tool, model)} | {name: infer(model) for name, infer in PEERS.items()}
    return {name: coverage(model, inferred) for name, inferred in results.items()}


def all_dims(tool: Path, model: onnx.ModelProto) -> int:
    """The dimensions of every value whose rank one of the three knows."""
    counted, ranks = inner_values(model), {}
    for inferred in [*(infer(model) for infer in PEERS.values()), by_tool(tool, model)]:
        for value in (v for g in graphs(inferred.graph) for v in g.value_info if v.name in counted):
            if value.type.tensor_type.HasField("shape"):
                ranks[value.name] = len(value.type.tensor_type.shape.dim)
    return sum(ranks.values())


def main(tool: Path) -> None:
    print(f"| Model | Values | Dimensions | onnx-rewrite | {' | '.join(PEERS)} |\n|{'---|' * (4 + len(PEERS))}")
    for entry in read_manifest().values():
        model = with_named_inputs(entry.cached_in(CACHE))
        values, dims = len(inner_values(model)), all_dims(tool, model)
        shares = [f"{c.ranks / values:.1%} / {c.dims / dims:.1%}" for c in compare(tool, model).values()]
        print(f"| `{entry.name}` | {values} | {dims} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
