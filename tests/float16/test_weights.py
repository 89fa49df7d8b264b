"""The numbers of converted weights, and where they are stored."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.support.text_models import build_model


def adding(weight, op="Add"):
    model = build_model(f"m (float[{weight.size}] x) => (float[{weight.size}] y) {{ y = {op} (x, w) }}")
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    return model


def test_every_float16_and_every_tie_rounds_as_numpy_does(convert):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves[:-1] + halves[1:]) / 2
    near_ties = [np.nextafter(ties, np.float32(side)) for side in (0, np.inf)]
    magnitudes = np.concatenate([halves, ties, *near_ties, np.float32([1e-45, 1e-30, np.inf, np.nan])])
    weight = np.concatenate([magnitudes, -magnitudes])
    (stored,) = convert(adding(weight, "Max")).model.graph.initializer  # Adding such numbers to an input stays float.
    assert numpy_helper.to_array(stored).tobytes() == weight.astype(np.float16).tobytes()


@pytest.mark.parametrize(
    ("rest", "last", "code"), [(1, 65505, "overflow"), (np.inf, -1e5, "overflow"), (0, 1e-5, "underflow")]
)
def test_the_scan_reaches_the_last_element(convert, rest, last, code):
    weight = np.full(100_003, rest, np.float32)
    weight[-1] = last
    assert convert(adding(weight)).kept == {"y": code}


def test_bias_may_vanish(convert):
    model = build_model(
        "m (float[2,2] x, float[2,2] w_a) => (float[2,2] y) <float[2] b = {1e-9, 0}> { y = Gemm (x, w_a, b) }"
    )
    assert convert(model).kept == {}


def test_weight_that_two_branches_read_is_stored_once(convert):
    result = convert(
        build_model("""m (float[1,64] x, bool c, float[64,64] w_a) => (float[1,64] y) {
            y = If (c) <then_branch = t () => (float[1,64] a) { a = MatMul (x, w_a) },
                        else_branch = e () => (float[1,64] b) { b = Gemm <transB = 1> (x, w_a) }> }""")
    )
    assert result.path.stat().st_size < 0.55 * result.source.stat().st_size


def test_weights_listed_as_inputs_name_the_way_out(convert):
    model = adding(np.ones(1000, np.float32))
    model.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, [1000]))
    (caveat,) = convert(model).entry["caveats"]
    assert "--freeze-defaults" in caveat["detail"]
