#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace onnx_rewrite {

/// The user's word that every element of an input lies between two values, both included.
struct AssumedRange {
  std::string input;
  int64_t least = 0;
  int64_t most = 0;
};

using AssumedRanges = std::vector<AssumedRange>;

}  // namespace onnx_rewrite
