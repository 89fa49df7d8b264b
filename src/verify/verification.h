// What running two models has shown.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

/// Each figure is the worst over an output's tensors and runs.
struct Difference {
  double absolute = 0;
  double relative = 0;
  double cosine = 1;
  bool is_identical = true;
  std::string fault;  ///< How the bound was first broken. Empty if it holds.

  void include(const Difference& other) {
    absolute = std::max(absolute, other.absolute);
    relative = std::max(relative, other.relative);
    cosine = std::min(cosine, other.cosine);
    is_identical = is_identical && other.is_identical;
    if (fault.empty()) fault = other.fault;
  }
};

/// Why a difference beyond the bound is no fault.
enum class Excuse {
  kNone,
  kStep,         ///< What lies before a step, such as an ArgMax, agrees, and so does what follows from it.
  kSensitivity,  ///< The original's own value moves as much under other roundings.
};

struct OutputDifference {
  std::string name;
  Difference difference;
  std::string_view bound;
  Excuse excuse = Excuse::kNone;
};

/// One set of inputs that both models were given.
struct RunRecord {
  struct Input {
    std::string name;
    Dims shape;
  };

  std::string label;
  std::vector<Input> inputs;
};

struct Verification {
  enum class Status { kNotVerified, kPassed, kMismatch };

  Status status = Status::kNotVerified;
  std::string reason;      ///< Why it has not passed.
  std::string_view bound;  ///< `exact`, `rounding`, `lossy` or `custom`.
  std::string_view first_differing_pass;
  std::string first_differing_rule;
  std::string first_differing_node;  ///< Empty if the rule edits the whole model.
  std::string first_differing_value;
  std::optional<size_t> differing_trial;
  std::string runtime_version;
  uint64_t seed = 0;
  std::vector<RunRecord> runs;
  std::vector<OutputDifference> outputs;  ///< With the optimizer off.
  bool is_complete = true;                ///< False if the second model did not finish a run.
  std::optional<Difference> default_sessions;
  size_t inner_values = 0;  ///< How many were compared.
  std::vector<std::string> branches_not_run;
  std::vector<std::string> bridged;  ///< Inputs and outputs that are int32 in the second model only.
  std::vector<std::string> warnings;

  Difference overall() const {
    Difference worst;
    for (const OutputDifference& output : outputs) worst.include(output.difference);
    return worst;
  }
};

}  // namespace onnx_rewrite
