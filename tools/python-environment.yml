# What the Python tests, the benchmarks and the model fetcher need.
name: onnx-rewrite-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - onnx=1.22
  - onnxruntime=1.24.2=*cpu
  - numpy=2.4
  - pytest=9
  - pytest-xdist=3
  - pip
  - huggingface_hub=1
  - time # GNU time, for peak memory
