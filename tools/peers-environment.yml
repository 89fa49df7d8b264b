# Holds the packages of peers-requirements.txt, for ./dev bench.
name: onnx-rewrite-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
