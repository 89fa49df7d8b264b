"""Random runs of layout operators give the same bits after simplify, at every batch size, 0 included."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.support.graphs import op_counts
from tests.support.promises import assert_settled
from tests.support.runtime import assert_identical, load_session

OPEN = np.iinfo(np.int64).max
INNER = (1, 4, 6)


class Chains:
    """Chains that start at `x`. A step takes and gives a value and its rank."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.nodes, self.constants = [], []

    def add(self, op, data, *lists, **attributes):
        names = [f"k{len(self.constants) + i}" for i in range(len(lists))]
        self.constants += [numpy_helper.from_array(np.array(v, np.int64), n) for v, n in zip(lists, names, strict=True)]
        self.nodes.append(helper.make_node(op, [data, *names], [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def axis(self, rank):
        return int(self.rng.integers(-rank, rank))

    def transpose(self, value, rank):
        return self.add("Transpose", value, perm=self.rng.permutation(rank).tolist()), rank

    def unsqueeze(self, value, rank):
        return self.add("Unsqueeze", value, [self.axis(rank + 1)]), rank + 1

    def squeeze_another_way(self, value, rank):
        order = self.rng.permutation(rank + 1).tolist()
        moved = self.add("Transpose", self.add("Unsqueeze", value, [0]), perm=order)
        return self.add("Squeeze", moved, [order.index(0)]), rank

    def flatten(self, value, rank):
        return self.add("Flatten", value, axis=self.axis(rank)), 2

    def reshape(self, value, _rank):
        target = [[-1], [1, -1], [-1, 1, 1]][self.rng.integers(3)]
        return self.add("Reshape", value, target), len(target)

    def slices(self, value, rank):
        axis = self.axis(rank)
        for _ in range(2):
            step = self.rng.choice([1, 1, 1, 2, -1, -2])
            starts, ends = (
                ([0, 0, 1, 2, -3, -9], [OPEN, OPEN, 3, 9, -1]) if step > 0 else ([-1, 9, 2, -9], [-OPEN, 0, -4])
            )
            value = self.add("Slice", value, [self.rng.choice(starts)], [self.rng.choice(ends)], [axis], [step])
        return value, rank

    def chain(self):
        steps = [self.transpose, self.unsqueeze, self.squeeze_another_way, self.flatten, self.reshape, self.slices]
        value, rank = "x", 1 + len(INNER)
        for index in self.rng.integers(len(steps), size=4):
            value, rank = steps[index](value, rank)
        return helper.make_tensor_value_info(value, TensorProto.FLOAT, [None] * rank)

    def model(self, batch):
        outputs = [self.chain() for _ in range(60)]
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, *INNER])
        graph = helper.make_graph(self.nodes, "chains", [x], outputs, self.constants)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


@pytest.mark.parametrize("batch", [3, "N"])
@pytest.mark.parametrize("seed", range(4))
def test_same_bits(tool, tmp_path, seed, batch):
    source, target = tmp_path / "in.onnx", tmp_path / "out.onnx"
    model = Chains(seed).model(batch)
    onnx.save(model, source)
    tool(source, target, "--simplify")
    assert op_counts(onnx.load(target))["nodes"] < 0.7 * op_counts(model)["nodes"]
    # Reuse of buffers fails on some of the originals, where an inferred size is wrong.
    before, after = (load_session(path, reuse_memory=False) for path in (source, target))
    for size in (0, 1, 2, 7) if batch == "N" else (batch,):
        feeds = {"x": np.random.default_rng(size).standard_normal((size, *INNER), np.float32)}
        assert_identical(before.run(None, feeds), after.run(None, feeds))
    assert_settled(tool, target, ["--simplify"])
