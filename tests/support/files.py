"""Model files to test loading and writing on, and questions about what a run left on the disk."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tests.support.runtime import assert_identical, execute
from tests.support.text_models import build_model

WEIGHT_BYTES = 6400  # of each matrix in layers(): over 1 KiB, and no multiple of a page


def layers():
    """Three matrices `w_0` to `w_2` and a small bias, then a Split that the default limit rewrites."""
    return build_model("""
        g (float[40] x, float[40,40] w_0, float[40,40] w_1, float[40,40] w_2, float[40] w_bias) => (float[40] y)
          <int64[8] s = {$5*8}> {
          a = MatMul (x, w_0)  b = MatMul (a, w_1)  c = MatMul (b, w_2)  d = Add (c, w_bias)
          $o*8 = Split (d, s)
          y = Concat <axis = 0> ($o*-8)
        }""")


def assert_computes_layers(path):
    feeds = {"x": np.linspace(-1, 1, 40, dtype=np.float32)}
    onnx.checker.check_model(path, full_check=True)
    assert_identical(execute(layers().SerializeToString(), feeds), execute(path, feeds))


def save(model, path):
    """Save as it is, with no look at external data."""
    path.write_bytes(model.SerializeToString())
    return path


def point_at(tensor, location, **entries):
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    del tensor.external_data[:]
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def save_layers(path, *locations):
    """Save layers() with its matrices in those data files. The last location takes all that remain."""
    model = layers()
    matrices = [tensor for tensor in model.graph.initializer if len(tensor.raw_data) == WEIGHT_BYTES]
    for index, tensor in enumerate(matrices if locations else []):
        location = locations[min(index, len(locations) - 1)]
        (path.parent / location).parent.mkdir(parents=True, exist_ok=True)
        with (path.parent / location).open("ab") as data:
            offset = data.tell()
            data.write(tensor.raw_data)
        point_at(tensor, location, offset=offset, length=WEIGHT_BYTES)
    return save(model, path)


def holding(*tensors):
    """A model whose outputs are its initializers."""
    nodes = [helper.make_node("Identity", [t.name], [f"{t.name}_out"]) for t in tensors]
    outputs = [helper.make_tensor_value_info(f"{t.name}_out", t.data_type, t.dims) for t in tensors]
    graph = helper.make_graph(nodes, "g", [], outputs, tensors)
    return helper.make_model(graph, ir_version=13, opset_imports=[helper.make_opsetid("", 25)])


def save_zeros(path, *sizes):
    """A model with byte tensors of those sizes in a sparse data file, which takes no room on the disk."""
    location, tensors = f"{path.name}.data", []
    for index, size in enumerate(sizes):
        tensor = TensorProto(name=f"w{index}", data_type=TensorProto.UINT8, dims=[size])
        tensors.append(point_at(tensor, location, offset=sum(sizes[:index]), length=size))
    with (path.parent / location).open("wb") as data:
        data.truncate(sum(sizes))
    return save(holding(*tensors), path)


def external_ranges(path):
    """(location, offset, length) by name, for the main graph's external initializers."""
    ranges = {}
    for tensor in onnx.load(path, load_external_data=False).graph.initializer:
        if entries := {entry.key: entry.value for entry in tensor.external_data}:
            ranges[tensor.name] = (entries["location"], int(entries["offset"]), int(entries["length"]))
    return ranges


def initializers(path):
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def snapshot(folder):
    """Every file below the folder, hidden ones too, with its content."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def delimited(field, content, size=None):
    """A protobuf field by hand. With `size`, the rest of its content is the caller's to add."""
    header = bytearray()
    for number in (field << 3 | 2, len(content) if size is None else size):
        while number >= 0x80:
            header.append(number & 0x7F | 0x80)
            number >>= 7
        header.append(number)
    return bytes(header) + content
