# What models/export.py needs to export the benchmark's PyTorch models.
name: onnx-rewrite-export
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch=2.10.0=cpu_generic*
  - torchvision=0.26.0
  - transformers=4.52.3 # the attention masks of 4.57 cannot be traced
  - onnx=1.21.0
