# What exporting the zoo needs, beside export-requirements.txt.
name: onnx-rewrite-export
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pytorch=2.10.0=cpu_generic*
  - torchvision=0.26.0
