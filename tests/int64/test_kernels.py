"""The pass narrows an operator exactly where the oldest runtime has an int32 kernel for it. Later ones have more."""

import re

import onnx
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as ort_state

from tests.support.runtime import is_oldest_runtime
from tests.support.tool import ROOT

NEWEST_OPSET = 23
TABLE = (ROOT / "passes" / "lower" / "narrow_int64" / "sites.cpp").read_text()
FIRST_KERNELS = {
    op: NEWEST_OPSET + 1 if first == "kNever" else int(first)
    for first, ops in re.findall(r"add\(k\w+,\s+(\w+),\s+\{(.*?)\}\)", TABLE, re.DOTALL)
    for op in re.findall(r'"(\w+)"', ops)
}
KERNELS = [k for k in ort_state.get_all_opkernel_def() if k.provider == "CPUExecutionProvider" and not k.domain]


def narrowable_types(op, opset):
    """The schema's type variables that take both int64 and int32."""
    if not onnx.defs.has(op, opset) or (schema := onnx.defs.get_schema(op, opset)).deprecated:
        return []
    constraints = schema.type_constraints
    return [c.type_param_str for c in constraints if {"tensor(int32)", "tensor(int64)"} <= set(c.allowed_type_strs)]


def has_int32_kernel(op, opset, types):
    """A kernel that says nothing about a type variable takes every type."""
    version = onnx.defs.get_schema(op, opset).since_version
    return any(
        all("tensor(int32)" in kernel.type_constraints.get(name, ["tensor(int32)"]) for name in types)
        for kernel in KERNELS
        if kernel.op_name == op and kernel.version_range[0] <= version <= kernel.version_range[1]
    )


def test_the_table_was_read():
    assert len(FIRST_KERNELS) > 60


@pytest.mark.both_runtimes
@pytest.mark.parametrize("op", FIRST_KERNELS)
def test_table_agrees_with_the_runtime(op):
    for opset in range(6, NEWEST_OPSET + 1):
        is_narrowed = opset >= FIRST_KERNELS[op]
        if (types := narrowable_types(op, opset)) and (is_narrowed or is_oldest_runtime()):
            assert has_int32_kernel(op, opset, types) == is_narrowed, f"at opset {opset}"
