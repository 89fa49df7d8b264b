"""Measure where onnxruntime-web places each standard operator, for every version of it and every type of its data.

It prints the parts of targets/webgpu.toml whose source is "survey": what both builds put on the GPU, and what either
cannot load at all. Run it for a new release, with ./dev test-browser --survey.
"""

import json
import re
import textwrap
from collections import defaultdict
from itertools import takewhile

import onnx
from onnx import TensorProto, helper

from tests.browser.chromium import BUILDS, open_browser

TYPES = ["float", "float16", "double", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "bool"]
OLDEST_OPSET = 7
NEWEST_OPSET = min(onnx.defs.onnx_opset_version(), 26)
# In a larger graph the runtime removes these, so a model of one node says nothing about them.
REMOVED = {"Dropout", "Identity", "OptionalGetElement", "OptionalHasElement"}
NO_KERNEL = re.compile("Could not find an implementation|Provider type for .* is not set")
REQUIRED_ATTRIBUTES = {
    "axes": [0],
    "axis": 0,
    "blocksize": 2,
    "ends": [1],
    "equation": "ij->ji",
    "k": 1,
    "kernel_shape": [2, 2],
    "num_groups": 1,
    "pads": [0, 0],
    "scales": [1.0, 1.0],
    "size": 3,
    "starts": [0],
}


def data_index(schema):
    return 1 if schema.name == "Where" else 0


def single_node_model(schema, opset, data_type):
    """Nothing if the operator does not take the type. Operands that do not share it get their most usual one."""
    allowed = {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints}
    data = schema.inputs[data_index(schema)].type_str
    if f"tensor({data_type})" not in allowed.get(data, [data]):
        return None

    def type_of(formal):
        choices = allowed.get(formal.type_str, [formal.type_str])
        wishes = [data_type] if formal.type_str == data else ["float", "int64", "int32", data_type, "uint8", "bool"]
        return next((getattr(TensorProto, wish.upper()) for wish in wishes if f"tensor({wish})" in choices), None)

    formals = [
        formal for formal in schema.inputs if formal.option.name != "Optional" or formal.name in ("roi", "scales")
    ]
    formals += [formal for formal in formals if formal.option.name == "Variadic" and schema.name != "Einsum"]
    required = [name for name, attribute in schema.attributes.items() if attribute.required]
    known = REQUIRED_ATTRIBUTES | {"to": TensorProto.INT32 if data_type == "float" else TensorProto.FLOAT}
    if None in map(type_of, formals) or not known.keys() >= set(required):
        return None
    attributes = {name: known[name] for name in required}
    if "num_outputs" in schema.attributes:
        attributes["num_outputs"] = 1
    if "dtype" in schema.attributes:
        attributes["dtype"] = TensorProto.FLOAT
    inputs = [helper.make_tensor_value_info(f"x{i}", type_of(formal), None) for i, formal in enumerate(formals)]
    outputs = [f"y{i}" for i in range(max(schema.min_output, 1))]
    node = helper.make_node(schema.name, [each.name for each in inputs], outputs, **attributes)
    graph = helper.make_graph([node], "survey", inputs, [helper.make_empty_tensor_value_info(y) for y in outputs])
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])


def forms_of(name):
    """Each version of the operator, with the first opset that has it."""
    forms = {}
    for opset in range(OLDEST_OPSET, NEWEST_OPSET + 1):
        if onnx.defs.has(name, opset):
            schema = onnx.defs.get_schema(name, opset)
            forms.setdefault(schema.since_version, (opset, schema))
    return [(opset, schema) for opset, schema in forms.values() if schema.inputs and not schema.deprecated]


def measure(browser, name):
    """{first opset of a version: {type: the placement in each build}}"""
    cases = [(opset, t, single_node_model(schema, opset, t)) for opset, schema in forms_of(name) for t in TYPES]
    cases = [(opset, t, model.SerializeToString()) for opset, t, model in cases if model]
    placements = zip(*(browser.place(build, [model for _, _, model in cases]) for build in BUILDS), strict=True)
    versions = defaultdict(dict)
    for (opset, data_type, _), placement in zip(cases, placements, strict=True):
        versions[opset][data_type] = placement
    return versions


def facts_of(versions):
    """The range of opsets with a kernel, and the types that have one wherever the operator takes them."""
    on_gpu = {opset: {t for t, where in types.items() if set(where) == {"gpu"}} for opset, types in versions.items()}
    good = [opset for opset, types in on_gpu.items() if types]
    if not good:
        return None
    types = [t for t in TYPES if {t in on_gpu[opset] for opset in good if t in versions[opset]} == {True}]
    facts = [f"types = {json.dumps(types)}"]
    if good[0] > min(versions):
        facts.append(f"min-opset = {good[0]}")
    if later := [opset for opset in versions if opset > good[-1]]:
        facts.append(f"max-opset = {later[0] - 1}")
    return "\n".join(facts)


def gaps_of(versions):
    """The types that some build has no kernel for, not even on the CPU, from some opset up to the newest."""
    gaps = defaultdict(list)
    for data_type in TYPES:
        taken = [opset for opset, types in versions.items() if data_type in types]
        lacking = list(takewhile(lambda opset, t=data_type: NO_KERNEL.search(str(versions[opset][t])), taken[::-1]))
        if lacking:
            gaps["" if len(lacking) == len(taken) else f"\nmin-opset = {lacking[-1]}"].append(data_type)
    return [f"types = {json.dumps(types)}{since}" for since, types in gaps.items()]


def main():
    tables = {"operators": defaultdict(list), "unloadable": defaultdict(list)}
    with open_browser() as browser:
        for name in sorted({schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain} - REMOVED):
            versions = measure(browser, name)
            if facts := facts_of(versions):
                tables["operators"][facts].append(name)
            for gap in gaps_of(versions):
                tables["unloadable"][gap].append(name)
    for table, groups in tables.items():
        for facts, names in groups.items():
            listed = textwrap.fill(f"names = {json.dumps(names)}", 110, subsequent_indent=" " * 9)
            print(f'[[{table}]]\nsource = "survey"\n{listed}\n{facts}\n')


if __name__ == "__main__":
    main()
