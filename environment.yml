# What it takes to build and run the tool, beside tools/onnx-requirements.txt. Test and lint tools are in tools/.
name: onnx-rewrite
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libprotobuf=7.35
  - onnxruntime-cpp=1.24.2=*cpu # for its headers, which the wheel lacks
  - cli11=2.7
  - spdlog=1.17
  - nlohmann_json=3.12
  - tomlplusplus=3.3
  - miniz=3.1
  - gtest=1.17
  - gmock=1.17
  - gxx_linux-64=15
  - sysroot_linux-64=2.28
  - cmake=4
  - ninja=1
  - ccache=4
  - python=3.11 # ONNX's build runs it
  - pip
