"""Imported before any benchmark, with or without ./dev. The other optimizers inherit its environment."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it once, as it loads.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["POLYGRAPHY_AUTOINSTALL_DEPS"] = "0"
