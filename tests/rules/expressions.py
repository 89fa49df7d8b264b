"""Print a graph as nested calls, in the form that a rule's `after` has."""

import re

from onnx import helper, numpy_helper


def constant_text(tensor):
    numbers = ", ".join(f"{number:g}" for number in numpy_helper.to_array(tensor).ravel().tolist())
    return f"[{numbers}]" if tensor.dims else numbers


def attribute_text(attribute):
    value = helper.get_attribute_value(attribute)
    if isinstance(value, float):
        return f"{attribute.name} = {float(f'{value:g}')}"
    return f'{attribute.name} = "{value.decode()}"' if isinstance(value, bytes) else f"{attribute.name} = {value}"


def as_expressions(graph):
    """Such as `y = Div (1, Abs (x))  z = Neg (x)`: one expression for each output."""
    texts = {tensor.name: constant_text(tensor) for tensor in graph.initializer}
    texts[""] = '""'
    for node in graph.node:
        name = f"{node.domain}.{node.op_type}".lstrip(".")
        attributes = f" <{', '.join(map(attribute_text, node.attribute))}>" if node.attribute else ""
        call = f"{name}{attributes} ({', '.join(texts.get(value, value) for value in node.input)})"
        texts.update(dict.fromkeys(node.output, call))
    return "  ".join(f"{output.name} = {texts.get(output.name, output.name)}" for output in graph.output)


def inline_steps(text):
    """Lines such as `a = Abs (x)` and `y = Mul (a, a)`, as the one expression of the last."""
    steps = re.split(r"\n\s*(?=\w+ = )", text.strip())
    for step in reversed(steps[:-1]):
        name, call = step.split(" = ", 1)
        steps[-1] = re.sub(rf"\b{name}\b", call, steps[-1])
    return steps[-1]
