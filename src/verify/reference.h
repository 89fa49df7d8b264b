// Finds inputs that the original accepts, and keeps its answers.
#pragma once

#include <string>
#include <vector>

#include "verify/inputs/test_data.h"
#include "verify/model_runner.h"
#include "verify/options.h"
#include "verify/single_runs.h"

namespace onnx_rewrite {

struct Trial {
  std::string label;
  Feeds feeds;
  std::vector<RunValue> outputs;
};

struct Reference {
  std::vector<Trial> trials;
  std::vector<std::string> warnings;  ///< What could not be tried.
};

/// Throws `RuntimeFailure` if the original accepts nothing, or not one of the user's sets.
Reference make_reference(const RunModel& original, const Interface& interface, const VerifyOptions& options,
                         std::vector<DataSet> sets);

/// Such as `x[1,3,32,32], sr[]`.
std::string shapes_text(const Feeds& feeds);

}  // namespace onnx_rewrite
