"""Write out the operator tests, which the onnx package holds only as code, in the layout of its stored tests."""

import fcntl
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from onnx import numpy_helper

from tests.support.tool import ROOT

CACHE = ROOT / ".cache" / "corpus"
WRITERS = {
    "tensor_type": numpy_helper.from_array,
    "sequence_type": numpy_helper.from_list,
    "optional_type": numpy_helper.from_optional,
    "map_type": numpy_helper.from_dict,
}


def write_values(folder, side, declared, values):
    for index, (info, value) in enumerate(zip(declared, values, strict=True)):
        if not isinstance(value, onnx.TensorProto):
            value = WRITERS[info.type.WhichOneof("value")](value, info.name)
        (folder / f"{side}_{index}.pb").write_bytes(value.SerializeToString())


def write_case(folder, case):
    for index, (inputs, outputs) in enumerate(case.data_sets):
        data_set = folder / f"test_data_set_{index}"
        data_set.mkdir(parents=True)
        write_values(data_set, "input", case.model.graph.input, inputs)
        write_values(data_set, "output", case.model.graph.output, outputs)
    onnx.save(case.model, folder / "model.onnx")


def write_all(folder):
    from onnx.backend.test.loader import load_model_tests  # Slow, and needed once.

    for case in load_model_tests(kind="node"):
        write_case(folder / "node" / case.name, case)


def generate(folder):
    """In another process, since the cases stay in memory. The folder appears only when it is whole."""
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        draft = Path(scratch, "draft")
        subprocess.run([sys.executable, "-W", "ignore", "-m", __name__, draft], cwd=ROOT, check=True)
        draft.rename(folder)


def generated_folder():
    """Made once for each version of onnx, by the first of pytest's workers to get here."""
    folder = CACHE / f"onnx-{onnx.__version__}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            generate(folder)
    return folder


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
