#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/session.h"

namespace onnx_rewrite {

struct TestLoad {
  /// Unknown for want of memory or of time.
  enum class Outcome { kLoads, kFails, kUnknown };

  Outcome outcome = Outcome::kUnknown;
  std::string fault;

  bool loads() const { return outcome == Outcome::kLoads; }
  bool fails() const { return outcome == Outcome::kFails; }
};

/// Loads the models in child processes, since the runtime's optimizer may crash. A child gets a minute, and
/// ends when this process does.
TestLoad test_load(const Runtime& runtime, const std::vector<std::filesystem::path>& models,
                   Optimizer optimizer);

}  // namespace onnx_rewrite
