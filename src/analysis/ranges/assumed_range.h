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

class Model;

/// Throws a usage error unless each range is the only one for an integer input, and suits its type and
/// default.
void require_fitting_ranges(const Model& model, const AssumedRanges& ranges);

}  // namespace onnx_rewrite
