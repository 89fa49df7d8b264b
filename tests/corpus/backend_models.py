"""Find ONNX's backend test models, and the inputs that come with them."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from tests.corpus.node_models import generated_folder
from tests.support.graphs import required_inputs

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
READERS = {
    "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
    "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
}


def find_models():
    """Paths by name, such as `node/test_abs` and `light/light_vgg19`."""
    return {
        str((path.parent if path.name == "model.onnx" else path.with_suffix("")).relative_to(folder)): path
        for folder in (DATA, generated_folder())
        for path in sorted(folder.rglob("*.onnx"))
    }


def read_value(path, value):
    message, convert = READERS[value.type.WhichOneof("value")]
    return convert(message.FromString(path.read_bytes()))


def random_image(value):
    return np.random.default_rng(0).random([dim.dim_value for dim in value.type.tensor_type.shape.dim], np.float32)


def read_feeds(path):
    """One dictionary of inputs for each data set of the model."""
    inputs = required_inputs(onnx.load(path))
    if path.parent.name == "light":  # image classifiers, which come without inputs
        return [{value.name: random_image(value) for value in inputs}]
    return [
        {value.name: read_value(folder / f"input_{index}.pb", value) for index, value in enumerate(inputs)}
        for folder in sorted(path.parent.glob("test_data_set_*"))
    ]
