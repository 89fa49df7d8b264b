import numpy as np
import onnx
from onnx import numpy_helper

from tests.support.text_models import build_model, save_external


def test_weights_merge_only_if_equal_to_the_last_bit(tool, tmp_path):
    model = build_model("g (float[200000] x) => (float[200000] y) { y = Sum (x, a, b, c) }")
    zeros = np.zeros(200000, np.float32)
    almost = zeros.copy()
    almost[-1] = -0.0
    weights = {"a": zeros, "b": almost, "c": zeros, "unused": almost}
    model.graph.initializer.extend(numpy_helper.from_array(data, name) for name, data in weights.items())
    save_external(model, tmp_path / "in.onnx")
    tool(tmp_path / "in.onnx", tmp_path / "out.onnx", "--simplify")
    graph = onnx.load(tmp_path / "out.onnx").graph
    assert [tensor.name for tensor in graph.initializer] == ["a", "b"]
    assert graph.node[0].input == ["x", "a", "b", "a"]
