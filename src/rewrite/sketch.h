// A patch as two small graphs, for a report to draw.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace onnx_rewrite {

struct Patch;

struct Box {
  static constexpr const char* kOperator = "operator";
  static constexpr const char* kValue = "value";
  static constexpr const char* kConstant = "constant";

  std::string kind = kOperator;
  std::string label;
  std::vector<size_t> reads;  ///< Earlier boxes of the same sketch.
};

/// Small whatever the patch: one box stands for a long list of values, or for the nodes past the first few.
using Sketch = std::vector<Box>;

struct Example {
  std::string caption;
  Sketch before;
  Sketch after;
};

/// The patch must not have been applied yet.
Example example_of(const Patch& patch);

}  // namespace onnx_rewrite
