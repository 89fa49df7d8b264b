"""On seeded random graphs with a baked batch size, a batch gives what single runs give, or the change is refused."""

import math
import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.interface.signatures import shape_of
from tests.support.runtime import execute, load_session

SEEDS = 120


class RandomGraph:
    """Applies operators to random axes, with no regard for the batch."""

    def __init__(self, seed):
        self.rng, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.batch = self.rng.choice([1, 1, 2, 4])
        self.input_shape = [self.batch] + [self.rng.choice([1, 2, 3, 4]) for _ in range(self.rng.randint(2, 3))]
        self.nodes, self.weights, self.shapes, self.name = [], [], {"x": self.input_shape}, "x"
        steps = [
            self.reshape,
            self.reshape,
            self.transpose,
            self.shift,
            self.softmax,
            self.reduce,
            self.join,
            self.project,
        ]
        steps += [self.expand, self.combine, self.gather, self.square, self.flatten]
        for _ in range(self.rng.randint(2, 6)):
            self.rng.choice(steps)(list(self.shapes[self.name]), self.rng.randrange(len(self.shapes[self.name])))

    def constant(self, array):
        self.weights.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.weights)}"))
        return self.weights[-1].name

    def weight(self, shape):
        """Some have equal slices along every axis but the last."""
        drawn = self.numbers.uniform(-1, 1, shape[-1:] if self.rng.random() < 0.5 else shape)
        return self.constant(np.broadcast_to(drawn, shape).astype(np.float32))

    def add(self, operator, others, shape, **attributes):
        inputs, self.name = [self.name, *others], f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [self.name], **attributes))
        self.shapes[self.name] = shape

    def reshape(self, shape, axis):
        merged = math.prod(shape[axis : axis + 2])
        factor = self.rng.choice([size for size in range(1, merged + 1) if merged % size == 0])
        new = shape[:axis] + self.rng.choice([[merged], [factor, merged // factor], [1, merged]]) + shape[axis + 2 :]
        target = [0 if shape[i : i + 1] == [size] and self.rng.random() < 0.3 else size for i, size in enumerate(new)]
        if self.rng.random() < 0.4:
            target[self.rng.randrange(len(target))] = -1
        self.add("Reshape", [self.constant(target)], new)

    def flatten(self, shape, axis):
        self.add("Flatten", [], [math.prod(shape[:axis]), math.prod(shape[axis:])], axis=axis)

    def transpose(self, shape, _):
        order = self.rng.sample(range(len(shape)), len(shape))
        self.add("Transpose", [], [shape[axis] for axis in order], perm=order)

    def shift(self, shape, axis):
        self.add("Add", [self.weight([self.rng.choice([1, size]) for size in shape[axis:]])], shape)

    def softmax(self, shape, axis):
        self.add("Softmax", [], shape, axis=axis - len(shape))

    def reduce(self, shape, axis):
        keeps = len(shape) == 1 or self.rng.random() < 0.5
        self.add(
            "ReduceSum", [self.constant([axis])], shape[:axis] + [1] * keeps + shape[axis + 1 :], keepdims=int(keeps)
        )

    def join(self, shape, axis):
        other = self.weight([*shape[:axis], 1, *shape[axis + 1 :]])
        self.add("Concat", [other], [*shape[:axis], shape[axis] + 1, *shape[axis + 1 :]], axis=axis)

    def project(self, shape, _):
        self.add("MatMul", [self.weight([shape[-1], 2])], [*shape[:-1], 2])

    def expand(self, shape, axis):
        new = [self.rng.choice([1, 2]) if size == 1 and i >= axis else size for i, size in enumerate(shape)]
        self.add("Expand", [self.constant(new[axis:])], new)

    def combine(self, shape, _):
        self.add("Mul", [self.rng.choice([name for name, other in self.shapes.items() if other == shape])], shape)

    def gather(self, shape, axis):
        self.add("Gather", [self.constant([shape[axis] - 1, 0])], [*shape[:axis], 2, *shape[axis + 1 :]], axis=axis)

    def square(self, shape, _):
        if len(shape) > 1 and shape[-1] == shape[-2]:
            self.add("MatMul", [self.name], shape)

    def model(self):
        x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, self.shapes[name]) for name in ("x", self.name))
        graph = helper.make_graph(self.nodes, "g", [x], [y], self.weights)
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)])


def holds_the_runs(batched, runs, old, count):
    """Whether one axis is the runs' own, with more samples as one of its factors."""
    (axis,) = [i for i, (a, b) in enumerate(zip(batched.shape, runs[0].shape, strict=True)) if a != b]
    length = runs[0].shape[axis] // old
    for outer in (size for size in range(1, length + 1) if length % size == 0):
        blocks = math.prod(batched.shape[:axis]) * outer
        wanted = np.concatenate([run.reshape(blocks, old, -1) for run in runs], axis=1)[:, :count]
        if np.allclose(batched.reshape(wanted.shape), wanted, rtol=1e-4, atol=1e-5):
            return True
    return False


@pytest.mark.parametrize("first", range(0, SEEDS, 60))
def test_a_batch_gives_what_single_runs_give(job, first):
    changed = 0
    for seed in range(first, first + 60):
        graph = RandomGraph(seed)
        old, count = graph.batch, graph.rng.choice([size for size in (1, 3, 5) if size != graph.batch])
        size = graph.rng.choice(["N", count])
        shape = ",".join(map(str, [size, *graph.input_shape[1:]]))
        job.run(graph.model(), "--input-shape", shape, "--skip-check", status=None)  # No test load hides a fault.
        assert job.done.returncode in (0, 3), f"seed {seed}: {job.done.stderr}"
        if job.done.returncode == 3:
            continue
        changed += 1
        samples = graph.numbers.uniform(-1, 1, [8, *graph.input_shape[1:]]).astype(np.float32)
        original = load_session(job.source)
        runs = [original.run(None, {"x": samples[start : start + old]})[0] for start in range(0, count, old)]
        (batched,) = execute(job.target, {"x": samples[:count]})
        assert holds_the_runs(batched, runs, old, count), f"seed {seed}"
        stated = shape_of(onnx.load(job.target).graph.output[0])
        assert all(isinstance(dim, str) or dim == real for dim, real in zip(stated, batched.shape, strict=True)), seed
    assert changed >= 20
