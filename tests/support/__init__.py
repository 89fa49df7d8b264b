"""Helpers that judge the built tool from outside, with the onnx and onnxruntime packages."""
