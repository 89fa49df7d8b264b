# What it takes to turn a build into packages, and to try them.
name: onnx-rewrite-package
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - hatchling=1
  - zsh=5
