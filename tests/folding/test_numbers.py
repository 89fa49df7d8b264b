"""The folded weights themselves: rounded once, and declined where their type cannot hold them."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

BFLOAT16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)
FORMATS = {np.dtype(np.float16): (11, -24), BFLOAT16: (8, -133), np.dtype(np.float32): (24, -149)}
TYPES = [*FORMATS, np.dtype(np.float64)]


def round_once(numbers, dtype):
    """By the significant bits and the smallest step of the type, since a cast may go through float32."""
    if dtype not in FORMATS:
        return numbers
    bits, lowest = FORMATS[dtype]
    step = np.maximum(np.frexp(numbers)[1] - bits, lowest)
    return np.ldexp(np.rint(np.ldexp(numbers, -step)), step).astype(dtype)


def chain(dtype, *steps, raw=True):
    """A model of (operator, constants...) steps on values of three axes."""
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    nodes, weights = [], []
    for index, (op, *constants) in enumerate(steps):
        names = [f"c{index}_{i}" for i in range(len(constants))]
        for name, array in zip(names, (np.asarray(constant).astype(dtype) for constant in constants), strict=True):
            weights.append(helper.make_tensor(name, element, array.shape, array, raw=raw))
        nodes.append(helper.make_node(op, [f"v{index}", *names], [f"v{index + 1}"]))
    op, weight = next(step[:2] for step in steps if step[0].startswith("Conv"))
    source = helper.make_tensor_value_info("v0", element, ["N", np.shape(weight)[op == "Conv"], "L"])
    result = helper.make_tensor_value_info(f"v{len(steps)}", element, [None] * 3)
    graph = helper.make_graph(nodes, "chain", [source], [result], weights)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 22)])


def parameters(model):
    (layer,) = model.graph.node
    tensors = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    return [tensors[name] for name in layer.input[1:]]


def draw(rng, dtype, *shape):
    """Doubles that the type holds exactly."""
    return rng.uniform(0.5, 2, shape).astype(dtype).astype(np.float64)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_folds_of_both_passes_round_once(fold, dtype):
    """The weight takes several pieces, which end inside rows, and holds subnormals of float16."""
    rng = np.random.default_rng(0)
    weight = draw(rng, dtype, 300, 701, 3) * rng.choice([1, -1, 2**-14], (300, 701, 3))
    weight = weight.astype(dtype).astype(np.float64)
    bias, gamma, beta, mean, variance, after = draw(rng, dtype, 6, 300)
    before = draw(rng, dtype, 701, 1)
    norm = ("BatchNormalization", gamma, beta, mean, variance)

    folded = fold(chain(dtype, ("Mul", before), ("Conv", weight, bias), norm, ("Mul", after[:, None])))

    scale = gamma / np.sqrt(variance + float(np.float32(1e-5)))
    got_weight, got_bias = parameters(folded.model)
    assert got_weight.tobytes() == round_once(weight * (scale * after)[:, None, None] * before, dtype).tobytes()
    assert got_bias.tobytes() == round_once((bias * scale + (beta - mean * scale)) * after, dtype).tobytes()


@pytest.mark.parametrize("dtype", [np.dtype(np.float16), BFLOAT16], ids=str)
def test_a_product_just_above_a_tie_rounds_up(fold, dtype):
    """As a float32 it would be the tie itself, and round down to even."""
    half_step = 2.0 ** -FORMATS[dtype][0]
    model = chain(dtype, ("Conv", [[[1]]]), ("BatchNormalization", [0], [0], [0], [0]))
    model.graph.node[1].attribute.append(helper.make_attribute("epsilon", 0.0))
    for tensor, number in zip(model.graph.initializer[1:], (1 + half_step + 2**-40, 0, 0, 1), strict=True):
        tensor.CopyFrom(numpy_helper.from_array(np.float64([number]), tensor.name))

    assert float(parameters(fold(model).model)[0].item()) == 1 + 2 * half_step


def test_float16_that_is_stored_as_integers_folds(fold):
    weight = draw(np.random.default_rng(0), np.float16, 3, 50_000, 1)
    folded = fold(chain(np.float16, ("ConvTranspose", weight), ("Div", 3), raw=False))
    np.testing.assert_array_equal(parameters(folded.model)[0], np.float16(weight * (1 / 3)))


@pytest.mark.parametrize(
    ("weight", "bias", "scale", "code"),
    [
        pytest.param([[300, 1], [1, 1]], [0, 0], [300, 1], "overflow", id="one element overflows"),
        pytest.param([[300, 1], [1, 1]], [0, 0], [1, 300], None, id="the large factor meets small weights"),
        pytest.param([[np.nan, 1], [1, 1]], [0, 0], [2, 2], "not-finite", id="the weight holds a NaN"),
        pytest.param([[1, 1e-7], [1e-6, 1]], [0, 0], [0.01, 0.01], None, id="single elements vanish"),
        pytest.param([[1, 1], [1e-3, 1e-3]], [0, 0], [1, 1e-4], "underflow", id="one channel vanishes"),
        pytest.param([[1, 1], [1e-3, 1e-3]], [0, 9000], [1, 1e-4], None, id="its bias drowns the loss"),
        pytest.param([[1, 1], [1e-6, 1e-6]], [0, 0], [1, 0.7], None, id="it was subnormal before"),
        pytest.param([[1e-3, 1e-3], [1e-3, 1e-3]], [9000, 9000], [1e-4, 1e-4], "underflow", id="all vanish"),
    ],
)
def test_range_of_float16(fold, weight, bias, scale, code):
    folded = fold(chain(np.float16, ("Conv", np.reshape(weight, (2, 2, 1)), bias), ("Mul", np.reshape(scale, (2, 1)))))
    assert folded.codes == ({code} if code else set())
    assert folded.report["changed"] == (code is None)


def test_an_input_channel_that_would_vanish_is_declined(fold):
    assert fold(chain(np.float16, ("Mul", [[1], [1e-4]]), ("Conv", np.full((2, 2, 1), 1e-3)))).codes == {"underflow"}


@pytest.mark.parametrize(("small", "codes"), [(1e-4, {"underflow"}), (0.1, set())])
def test_a_scale_on_the_inputs_must_keep_each_output_channel(fold, small, codes):
    weight = np.reshape([[1, 1], [small, small]], (2, 2, 1))
    assert fold(chain(np.float16, ("Mul", 1e-3), ("Conv", weight))).codes == codes


@pytest.mark.parametrize(("number", "code"), [(1e-200, "underflow"), (1e200, "not-finite")])
def test_range_of_double(fold, number, code):
    assert fold(chain(np.float64, ("Conv", [[[number]]]), ("Mul", number))).codes == {code}
