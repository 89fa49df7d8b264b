"""If, Loop, Scan and functions, whose bodies are made of motifs again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import onnx
from onnx import helper

from tests.fuzz import forms
from tests.fuzz.motifs import arithmetic, composites, hazards, idioms, integers, layout, linear, quantized, shapes, wide
from tests.fuzz.scope import BOOL, F32, I64, Scope, Value, product

DEEPEST = 2
KINDS = (arithmetic, composites, hazards, idioms, integers, layout, linear, quantized, shapes, wide)
FLAT_MOTIFS = [motif for kind in KINDS for motif in kind.MOTIFS]


def add_motif(s: Scope) -> None:
    s.rng.choice(MOTIFS if s.depth < DEEPEST and s.chance(0.2) else FLAT_MOTIFS)(s)


def fill(body: Scope) -> list[Value]:
    """Adds motifs, and returns what they made and left unread."""
    for _ in range(body.rng.randint(1, 2)):
        add_motif(body)
    return [value for value in dict.fromkeys(body.offered) if value in body.made and value.name not in body.draft.read]


def blend(body: Scope, x: Value) -> Value:
    """Fills the body, and returns a value like `x` that depends on what the motifs made."""
    results = [value for value in fill(body) if value.dtype.kind == "f"]
    for result in results[-2:]:
        if result.rank:
            result = forms.reduce(body, "ReduceMean", forms.as_float32(body, result), range(result.rank), keep=False)
        x = body.emit("Add", x, result if result.dtype == x.dtype else forms.cast(body, result, x.dtype))
    return x if results else body.emit("Identity", x)


def add_outer_node(s: Scope, op: str, inputs: Sequence[Value | None], like: Sequence[Value], **more: object) -> None:
    outputs = [s.value(value.dtype, value.shape, value.noise) for value in like]
    s.add_node(op, inputs, outputs, **more)
    s.made += outputs
    s.offer(*outputs)


def condition(s: Scope, x: Value) -> Value:
    kind = s.rng.randrange(4)
    if kind == 0:
        return s.input(BOOL, ())
    if kind == 1:
        truth = s.chance(0.5)
        return s.constant(truth, BOOL, override=np.array(not truth))
    return s.emit("Equal", forms.dimension(s, x, s.rng.randrange(x.rank)), s.constant(s.rng.randint(1, 3)), dtype=BOOL)


def branches(s: Scope) -> None:
    x = s.floats()
    chooser, graphs, results = condition(s, x), [], []
    first_name = last_name = s.draft.names
    for _ in range(2):
        s.draft.names = first_name  # The branches share names, as they may.
        s.draft.read -= {f"v{number}" for number in range(first_name + 1, last_name + 1)}
        body = Scope(s.draft, s)
        results.append(blend(body, x))
        graphs.append(body.graph([], results[-1:]))
        last_name = max(last_name, s.draft.names)
    s.draft.names = last_name
    noisiest = max(results, key=lambda value: value.noise)
    add_outer_node(s, "If", [chooser], [noisiest], then_branch=graphs[0], else_branch=graphs[1])


def guarded_squeeze(s: Scope) -> None:
    """A branch that is valid only for the sizes that reach it."""
    x = s.floats()
    axes = [axis for axis, dim in enumerate(x.shape) if dim in ("N", "H", "W")]
    if not axes or s.opset < 11:  # An older If demands one shape of both branches, and the runtime relies on that.
        return
    s.draft.has_guarded_branch = True
    is_one = s.emit("Equal", forms.dimension(s, x, axes[0]), s.constant(1), dtype=BOOL)
    graphs = []
    for squeezes in (True, False):
        body = Scope(s.draft, s)
        y = forms.squeeze(body, x, axes[0]) if squeezes else body.emit("Neg", x)
        flat = forms.reshape(body, y, [-1], [f"({product(x.shape)})"])
        graphs.append(body.graph([], [flat]))
    add_outer_node(s, "If", [is_one], [flat], then_branch=graphs[0], else_branch=graphs[1])


def shared_by_branches(s: Scope) -> None:
    """Both branches transpose one weight, as a decoder with and without a cache does."""
    x, weight = hazards.wide_weight(s)
    graphs = []
    for op in ("Tanh", "Sigmoid"):
        body = Scope(s.draft, s)
        y = body.emit(op, body.emit("MatMul", x, body.emit("Transpose", weight), rounds=True))
        graphs.append(body.graph([], [y]))
    add_outer_node(s, "If", [s.input(BOOL, ())], [y], then_branch=graphs[0], else_branch=graphs[1])


def carried(body: Scope, start: Value) -> Value:
    """A body's input. It is not offered to motifs, since its noise is known only once the body is made."""
    return body.value(start.dtype, start.shape, start.noise)


def loop(s: Scope) -> None:
    x, trips = s.floats(), s.rng.randint(1, 3)
    inputs = [s.constant(trips), s.constant(True, BOOL), x, integers.number(s)]
    body = Scope(s.draft, s)
    index, going, state, counter = (carried(body, value) for value in inputs)
    body.offer(index, counter)
    after = blend(body, state)
    counted = body.emit(s.rng.choice(["Add", "Mul"]), counter, integers.number(body))
    results = [body.emit("Identity", going), after, counted, body.emit("Neg", after)]
    like = [after, replace(counted, dtype=I64), replace(results[-1], shape=(trips, *x.shape))]
    add_outer_node(s, "Loop", inputs, like, body=body.graph([index, going, state, counter], results))


def scan(s: Scope) -> None:
    if s.opset < 9:
        return
    x = s.floats([2, 3, 4])
    start, body = s.weight(F32, ()), Scope(s.draft, s)
    state, row = carried(body, start), body.value(x.dtype, x.shape[1:], x.noise)
    body.offer(row)
    results = [body.emit("Neg", state), blend(body, row)]
    like = [results[0], replace(results[1], shape=x.shape)]
    add_outer_node(s, "Scan", [start, x], like, body=body.graph([state, row], results), num_scan_inputs=1)


def outer_reads(nodes: Sequence[onnx.NodeProto], defined: set[str]) -> Iterator[str]:
    for node in nodes:
        yield from (name for name in node.input if name and name not in defined)
        for graph in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
            own = {value.name for value in graph.input} | {tensor.name for tensor in graph.initializer}
            yield from outer_reads(graph.node, defined | own)
        defined.update(node.output)


def imports(opset: int) -> list[onnx.OperatorSetIdProto]:
    return [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1), helper.make_opsetid("local", 1)]


def function(s: Scope) -> None:
    """Whatever the body reads from around it becomes a parameter. A second call passes other data."""
    if s.draft.ir_version < 8:
        return
    x, body = s.floats(), Scope(s.draft, s, is_function=True)
    results = fill(body)[-3:] or [arithmetic.activation(body, x)]
    parameters = list(dict.fromkeys(outer_reads(body.nodes, set())))
    name, returned = f"F{len(s.draft.functions)}", [value.name for value in results]
    defaults = [attribute for attribute in body.references if s.draft.ir_version >= 9 and s.chance(0.3)]
    required = [attribute for attribute in body.references if attribute not in defaults]
    names = [attribute.name for attribute in required]
    s.draft.functions.append(
        helper.make_function("local", name, parameters, returned, body.nodes, imports(s.opset), names, defaults)
    )
    other = s.like(x)
    for data in [x, other if other.noise <= x.noise else x][: s.rng.randint(1, 2)]:
        outputs = [s.value(value.dtype, value.shape, value.noise) for value in results]
        arguments = [data.name if parameter == x.name else parameter for parameter in parameters]
        call = helper.make_node(name, arguments, [value.name for value in outputs], domain="local")
        call.attribute.extend(required)
        for attribute in call.attribute:
            if attribute.name.startswith(("alpha", "beta", "epsilon")):
                attribute.f *= s.rng.choice([1, 2])
        s.append(call)
        s.made += outputs
        s.offer(*outputs)


MOTIFS = [branches, branches, branches, guarded_squeeze, shared_by_branches, loop, scan, *[function] * 4]
