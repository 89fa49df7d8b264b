"""Random target profiles, made to reject parts of one model."""

import json
import random

import onnx

from tests.fuzz.motifs.composites import OPERATORS
from tests.fuzz.rewriter import Report
from tests.support.graphs import all_nodes

# What rewrites bring into a model that lacks them.
CREATED = ("Abs", "Cast", "Clip", "Concat", "Div", "Erf", "Gemm", "Mul", "ReduceMean", "Reshape", "Slice", "Squeeze")
SHARE_BUILT_IN = 0.4
BUILT_IN = [f'extends = "{name}"' for name in ("webgpu", "webgpu", "qnn", "webnn", "coreml")]
BUILT_IN += ['extends = "dla"\npasses = { remove-qdq = false, dequantize-weights = false }']  # Without what is lossy.
TYPES = ("float16", "double", "int64", "int32", "int8", "uint8", "bool")


def group(names: list[str], rule: str) -> list[str]:
    return ["[[operators]]", f"names = {json.dumps(names)}", rule] if names else []


def random_profile(rng: random.Random, model: onnx.ModelProto) -> str:
    if rng.random() < SHARE_BUILT_IN:
        return f"format = 1\n{rng.choice(BUILT_IN)}\n"
    present = {node.op_type for node in all_nodes(model) if not node.domain} - {"Constant"}
    share = rng.choice([0.05, 0.2, 0.5])
    missing = [op for op in sorted(present.union(CREATED)) if rng.random() < (0.7 if op in OPERATORS else share)]
    lines = ["format = 1", "[limits]"]
    if rng.random() < 0.3:
        lines.append(f"max-rank = {rng.randint(2, 4)}")
    if rng.random() < 0.3:
        lines.append(f"types = {json.dumps(['float', *(name for name in TYPES if rng.random() < 0.7)])}")
    if rng.random() < 0.3:
        lines.append("ordered-uploads = false")
    if rng.random() < 0.5:
        lines += group(["Concat", "Max", "Min", "Sum"], f"max-inputs = {rng.randint(2, 4)}")
        lines += group(["Split"], f"max-outputs = {rng.randint(2, 4)}")
    lines += group(missing, f'supported = false\nseverity = "{rng.choice(["falls-back", "falls-back", "fails"])}"')
    return "\n".join(lines) + "\n"


def count_rejected(report: Report) -> tuple[int, int]:
    """The nodes that fail, and those that fail or fall back. A race is no node's own, and `has_race` tells of it."""
    findings = [each for each in report["target"]["findings"] if each.get("code") != "upload-race"]
    failing, falling_back = (sum(f["count"] for f in findings if f["severity"] == s) for s in ("fails", "falls-back"))
    return failing, failing + falling_back


def has_race(report: Report) -> bool:
    return any(each.get("code") == "upload-race" for each in report["target"]["findings"])
