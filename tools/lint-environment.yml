# The linters. Minor versions are pinned because each one brings new findings.
name: onnx-rewrite-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - clang-22 # its built-in headers, such as stddef.h, are not in clang-tools
  - shellcheck=0.11
  - ruff=0.16
  - mypy=2.3
  - python=3.11
