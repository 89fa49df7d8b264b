"""Imported before any test or fuzzer module, with or without ./dev."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it once, as it loads.
