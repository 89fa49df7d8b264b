"""Run models and compare their results."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort

from tests.support.graphs import op_counts
from tests.support.tool import ROOT


def is_oldest_runtime():
    pins = (ROOT / "tools/oldest-runtime-requirements.txt").read_text().split()
    return f"onnxruntime=={ort.__version__}" in pins


def runtime_library():
    """The library of the runtime that this process uses, for --ort-library."""
    return Path(ort.__file__).parent / "capi" / f"libonnxruntime.so.{ort.__version__}"


def load_session(path, reuse_memory=True):
    """Load with the runtime's own optimizer and weight packing off, so that only the rewrite is judged."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.enable_mem_reuse = reuse_memory
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    return ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def default_session(path, save_as=""):
    """Load as users do, with the optimizer on."""
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    options.optimized_model_filepath = save_as
    return ort.InferenceSession(path, options, providers=["CPUExecutionProvider"], enable_fallback=False)


def fused_op_counts(path):
    """The operators that a default session runs, after its own fusions."""
    with tempfile.TemporaryDirectory() as folder:
        default_session(path, save_as=f"{folder}/fused.onnx")
        return op_counts(onnx.load(f"{folder}/fused.onnx", load_external_data=False))


def loads_by_default(path):
    try:
        default_session(path)
    except Exception:  # The runtime's errors have no narrower base.
        return False
    return True


def execute(path, feeds):
    return load_session(path).run(None, feeds)


def assert_identical(want, got, where="outputs"):
    """The same types, shapes and bits, so that -0 is not 0 and a NaN equals itself. Descends into sequences."""
    if isinstance(want, list):
        assert isinstance(got, list), f"{where} is no longer a sequence"
        assert len(want) == len(got), f"{where} changed its length"
        for index, pair in enumerate(zip(want, got, strict=True)):
            assert_identical(*pair, f"{where}[{index}]")
        return
    want, got = np.asarray(want), np.asarray(got)
    assert (want.dtype, want.shape) == (got.dtype, got.shape), f"{where} changed its type or shape"
    same = want.tolist() == got.tolist() if want.dtype == object else want.tobytes() == got.tobytes()
    assert same, f"{where} is not bit-identical"


def rounding_bound(want):
    largest = float(np.abs(want[np.isfinite(want)]).max(initial=0.1))
    return largest * (5e-3 if want.dtype == np.float16 else 1e-4)


def assert_match(wanted, outputs, match):
    """`match` is `exact` (same bits), `rounding` (relative to the largest value) or an absolute bound."""
    for index, (want, got) in enumerate(zip(wanted, outputs, strict=True)):
        if isinstance(want, list) and match != "exact":
            assert_match(want, got, match)
        elif match == "exact" or want is None or want.dtype.kind != "f":
            assert_identical(want, got, f"outputs[{index}]")
        else:
            bound = rounding_bound(want) if match == "rounding" else float(match)
            np.testing.assert_allclose(got, want, rtol=0, atol=bound, strict=True, err_msg=f"outputs[{index}]")
