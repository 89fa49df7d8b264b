#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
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
  /// The candidate's inputs and outputs may be int32 for 64 bits, or float16 for float.
  bool bridges_types = false;
  double time_limit = 60;  ///< Of each run, in seconds.
  /// Hears what is being waited for, ten times a second.
  std::function<void(std::string_view)> show_progress;
};

}  // namespace onnx_rewrite
