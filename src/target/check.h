// Whether a model runs on a back end. It reads no weights.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/model.h"
#include "target/findings.h"

namespace onnx_rewrite {

struct SizedTensor {
  std::string name;
  uint64_t bytes = 0;
};

struct TargetReport {
  std::string name;
  std::string fallback;           ///< Such as "the CPU".
  bool was_run = false;           ///< The profile's facts were measured, and not only read.
  std::vector<Finding> findings;  ///< The worst first.
  size_t nodes = 0;               ///< Without constants and shape arithmetic.
  size_t fallback_nodes = 0;
  std::optional<SizedTensor> largest_tensor;  ///< Among those whose size is known.
  bool knows_all_sizes = true;
  size_t transfers = 0;  ///< Tensors that cross between the back end and its fallback.
  std::optional<uint64_t> transfer_bytes = 0;

  bool has(Severity severity) const;

  /// `runs`, `falls-back` or `fails`.
  std::string_view verdict() const;
};

/// Of the fixes, it fills in only those that are pins.
TargetReport check_target(const Model& model, const Profile& profile);

}  // namespace onnx_rewrite
