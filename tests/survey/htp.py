"""Run models on Qualcomm's HTP compiler and emulator, in a worker process, since the compiler may crash."""

import os
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing import get_context

import onnxruntime as ort
from onnxruntime.capi.onnxruntime_pybind11_state import EPFail

from tests.survey.outcomes import Run

# Snapdragon X Elite. With no chip named, float models fail to compile.
CHIP = {"soc_model": "60", "htp_arch": "73", "offload_graph_io_quantization": "0"}


@cache
def htp_provider():
    import onnxruntime_qnn as qnn  # It has a licence of its own, so only ./dev test-qnn installs it.

    ort.register_execution_provider_library(qnn.EP_NAME, qnn.get_library_path())
    devices = [device for device in ort.get_ep_devices() if device.ep_name == qnn.EP_NAME]
    return qnn.EP_NAME, devices, {"backend_path": qnn.get_qnn_htp_path(), **CHIP}


def open_session(path):
    _, devices, settings = htp_provider()
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_provider_for_devices(devices, settings)
    return ort.InferenceSession(path, options, enable_fallback=False)


def emulate(path, feeds):
    try:
        session = open_session(path)
        groups = session.get_provider_graph_assignment_info()
        on_cpu = [node.op_type for group in groups if group.ep_name != htp_provider()[0] for node in group.get_nodes()]
        partitions = sum(group.ep_name == htp_provider()[0] for group in groups)
        return Run("htp", "", session.run(None, feeds), on_cpu, partitions)
    except Exception as error:  # The runtime's errors have no narrower base.
        return Run("htp", str(error))


def count_traffic(path):
    """The bytes that the compiled model reads from DDR and writes to it, by the compiler's log. 0 if it fails."""
    ort.set_default_logger_severity(0)  # Before the provider's library is registered.
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        with suppress(EPFail):
            open_session(path)
        log.seek(0)
        return sum(map(int, re.findall(rb"(?:read|write)_total_bytes=(\d+)", log.read())))


def ddr_bytes(path):
    with ProcessPoolExecutor(1, get_context("spawn"), silence) as worker:
        return worker.submit(count_traffic, path).result()


def silence():
    """The compiler prints its progress."""
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


class Emulator:
    worker = None

    def runs(self, path, feeds):
        self.worker = self.worker or ProcessPoolExecutor(1, get_context("spawn"), silence)
        try:
            return [self.worker.submit(emulate, path, feeds).result()]
        except BrokenProcessPool:
            self.worker = None
            return [Run("htp", "the compiler crashed")]


@contextmanager
def open_emulator():
    emulator = Emulator()
    yield emulator
    if emulator.worker:
        emulator.worker.shutdown()
