# What the Python tests, the benchmarks and the model fetcher need, beside python-requirements.txt.
name: onnx-rewrite-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy=2.4
  - pytest=9
  - pytest-xdist=3
  - pip
  - sympy # For ONNX Runtime's symbolic shape inference
  - huggingface_hub=1
  - time # GNU time, for peak memory
