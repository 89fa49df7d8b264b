// Finds inputs that the original accepts, and keeps its answers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "verify/inputs/test_data.h"
#include "verify/options.h"

namespace onnx_rewrite {

struct Trial {
  std::string label;
  Feeds feeds;  ///< The candidate's.
  std::vector<RunValue> outputs;
  double seconds = 0;
  bool is_far_fetched = false;  ///< Nothing in the model says that it expects values of this size.
  bool is_degenerate = false;   ///< Some rows are zero or wholly masked, and what comes of them is arbitrary.
  Feeds original_feeds;
  std::vector<RunValue> default_outputs;  ///< Those of a default session. Empty if that fails.
};

/// Throws `RuntimeTimeout` after that many seconds.
using TimedRun = std::function<std::vector<RunValue>(const Feeds&, double seconds)>;

struct Reference {
  std::vector<Trial> trials;
  std::vector<std::string> warnings;  ///< What could not be tried.
};

/// Throws `RuntimeFailure` if the original accepts nothing, or not one of the user's sets.
Reference make_reference(const TimedRun& original, const Interface& interface, const VerifyOptions& options,
                         std::vector<DataSet> sets);

/// Such as `on x[1,3,32,32], sr[] (first size)`.
std::string trial_text(const Trial& trial);

}  // namespace onnx_rewrite
