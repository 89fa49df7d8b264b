"""Write the inputs that a fuzz target starts from, if it has any: seeds.py TARGET FOLDER."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tests.acceptance.case_files import read_cases
from tests.support.files import holding, point_at
from tests.support.text_models import build_model
from tests.support.tool import ROOT

LARGEST_SEED = 6000  # libFuzzer makes nothing longer than its longest seed, and short inputs run faster


def stored_tensors():
    """Each way to hold a tensor, below and above the size from which the loader leaves it in the file."""
    for count in (3, 1100):
        yield numpy_helper.from_array(np.ones(count, np.uint8), "w")
        for element in (TensorProto.FLOAT, TensorProto.INT64, TensorProto.FLOAT16, TensorProto.INT4):
            yield helper.make_tensor("w", element, [count], [1] * count)
        yield helper.make_tensor("w", TensorProto.STRING, [count], [b"a"] * count)
        external = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[count])
        yield point_at(external, "weights.bin", offset=8, length=count)  # model.cpp writes that file


def models_holding(tensor):
    yield holding(tensor)

    constant = holding(tensor)
    constant.graph.ClearField("initializer")
    constant.graph.node.insert(0, helper.make_node("Constant", [], ["w"], value=tensor))
    yield constant

    sparse = holding(tensor)
    sparse.graph.ClearField("initializer")
    indices = numpy_helper.from_array(np.arange(tensor.dims[0]))
    sparse.graph.sparse_initializer.append(helper.make_sparse_tensor(tensor, indices, tensor.dims))
    yield sparse

    trained = holding(tensor)
    trained.training_info.add(algorithm=constant.graph).update_binding.add(key="w", value="w_out")
    trained.graph.quantization_annotation.add(tensor_name="w")
    yield trained


def model():
    for path in sorted((ROOT / "tests/acceptance/cases").glob("*.txt")):
        for case in read_cases(path):
            built = build_model(case.text, int(case.rules.get("opset", 17)))
            yield built.SerializeToString()
            yield onnx.printer.to_text(built).encode()
    for tensor in stored_tensors():
        yield from (holder.SerializeToString() for holder in models_holding(tensor))


def npy():
    for dtype in ("?", "i1", "u2", "i8", "f2", "f4", ">f4", "U1"):
        for array in (np.ones((), dtype), np.ones((0, 2), dtype), np.ones((2, 3, 4), dtype).T):
            for version in ((1, 0), (2, 0)):
                file = io.BytesIO()
                np.lib.format.write_array(file, array, version)
                yield file.getvalue()


def option_values():
    for text in ("6", "1e-4", "x:1,3,224,224", "a:b:-5,50000", "500MB", "1.5 GiB", "int8, float8,all", "inputs"):
        yield text.encode()
    yield from (b"a:1x3,b=[1,?]", b"N=1,Max(a, b)=3", b"max(floor(N/2), N**2 % 3) - 1")


def profile():
    for path in (*sorted((ROOT / "targets").glob("*.toml")), ROOT / "tests/target/version_1.toml"):
        yield path.read_bytes()
    operand = {"dataTypes": ["float32", "int32"], "rankRange": {"min": 0, "max": 5}}
    yield json.dumps({"input": operand, "maxTensorByteLength": 9, "add": {"a": operand, "output": operand}}).encode()


def config():
    yield b"\xef\xbb\xbfoptimize = true # why\r\nmax-outputs = 6\ndim = {N = 1}\ninput-shape = [\"x:1,3\",\n 'y#:2']\n"


SEEDS = {seeds.__name__: seeds for seeds in (model, npy, option_values, profile, config)}

if __name__ == "__main__":
    target, folder = sys.argv[1:]
    for index, seed in enumerate(SEEDS.get(target, list)()):
        if len(seed) <= LARGEST_SEED:
            Path(folder, str(index)).write_bytes(seed)
