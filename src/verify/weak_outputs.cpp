#include "verify/weak_outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "ir/elements.h"
#include "verify/compare.h"

namespace onnx_rewrite {
namespace {

/// Of an output's finite numbers, over all trials.
struct Span {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  size_t count = 0;
  bool has_others = false;  ///< Such as strings.

  void include(const RunValue& value) {
    for (const RunValue& item : value.items) include(item);
    if (!value.tensor) return;
    const auto numbers = read_numbers(*value.tensor);
    has_others = has_others || !numbers;
    if (!numbers) return;
    for (const double number : *numbers) {
      if (!std::isfinite(number)) continue;
      least = std::min(least, number);
      most = std::max(most, number);
      ++count;
    }
  }
};

/// Empty if there is none.
std::string_view weakness(size_t output, std::span<const Trial> trials) {
  constexpr double kNearZero = 1e-3;
  const auto repeats_input = [&](const Trial& trial) {
    return std::ranges::any_of(
        trial.feeds, [&](const auto& feed) { return is_identical(feed.second, trial.outputs[output]); });
  };
  const auto repeats_first = [&](const Trial& trial) {
    return is_identical(trial.outputs[output], trials.front().outputs[output]);
  };
  Span span;
  for (const Trial& trial : trials) span.include(trial.outputs[output]);
  if (span.count == 0 && !span.has_others) return "empty, NaN or infinite";
  if (std::ranges::all_of(trials, repeats_input)) return "equal to an input";
  if (span.count > 1 && span.least == span.most) return "constant";
  if (trials.size() > 1 && std::ranges::all_of(trials, repeats_first)) return "constant";
  if (span.count > 0 && std::max(-span.least, span.most) < kNearZero) return "near zero";
  return {};
}

}  // namespace

std::vector<std::string> warn_of_weak_outputs(std::span<const std::string> names,
                                              std::span<const Trial> trials) {
  std::map<std::string_view, std::vector<std::string_view>> outputs_by_weakness;
  for (size_t i = 0; i < names.size(); ++i) {
    if (const std::string_view found = weakness(i, trials); !found.empty()) {
      outputs_by_weakness[found].push_back(names[i]);
    }
  }
  std::vector<std::string> warnings;
  for (const auto& [found, outputs] : outputs_by_weakness) {
    const std::string subject =
        outputs.size() == 1 ? "is" : fmt::format("and {} more are", outputs.size() - 1);
    warnings.push_back(fmt::format(
        "the output '{}' {} {} on the test inputs, so little was tested. Pass real inputs with --test-data",
        outputs.front(), subject, found));
  }
  return warnings;
}

}  // namespace onnx_rewrite
