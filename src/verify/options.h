#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/ranges/assumed_range.h"
#include "ir/tensor.h"

namespace onnx_rewrite {

struct VerifyOptions {
  std::map<std::string, Dims> shapes;  ///< By input, or "" for the only one to feed. -1 leaves a size free.
  std::vector<std::filesystem::path> data;
  uint64_t seed = 0;
  std::optional<double> atol;
  std::optional<double> rtol;
  AssumedRanges ranges;
  bool bridges_types =
      false;  ///< The candidate's inputs and outputs may be int32 for 64 bits, or float16 for float.
};

}  // namespace onnx_rewrite
