# Holds the optimizers of peers-requirements.txt, which ./dev bench sets beside -O.
name: onnx-rewrite-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
