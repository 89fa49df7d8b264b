#include "passes/convert/float16/measured.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "fail.h"
#include "io/probes/probes.h"
#include "io/writer.h"
#include "ir/elements.h"
#include "ir/float16.h"
#include "passes/convert/float16/options.h"
#include "runtime/isolated_session.h"
#include "verify/inputs/draw.h"
#include "verify/inputs/test_data.h"

namespace onnx_rewrite::float16 {
namespace {

/// Inputs that the set leaves out are generated, at the first size that runs.
std::vector<RunValue> run_set(IsolatedSession& session, const Interface& interface, const DataSet& set) {
  constexpr double kMostSeconds = 600;
  InputShapes given;
  for (const auto& [name, value] : set.feeds) given[name] = value.tensor ? value.tensor->dims : Dims();
  std::string first_failure;
  for (const Sizing& sizing : first_sizings(interface, given)) {
    try {
      return session.run(draw_feeds(interface, sizing, {}, set.feeds, 0), kMostSeconds);
    } catch (const RuntimeFailure& failure) {
      if (first_failure.empty()) first_failure = failure.what();
    }
  }
  fail(ErrorKind::kUnreadableInput,
       "--test-data: the model does not run on '{}': {}. Give every input a value that it accepts", set.label,
       first_failure);
}

std::vector<double> measure_peaks(const Model& model, const ProbedModel& probed, const PassOptions& options) {
  const Interface interface = read_interface(model, model, options.assumed_ranges);
  const std::vector<DataSet> sets =
      read_test_data(options.get<Float16Options>().test_data, interface, DataTypes::kWiderToo);
  std::vector<double> peaks(probed.gauges.size());
  if (peaks.empty()) return peaks;
  const ScratchModel copy(probed.model, {});
  try {
    IsolatedSession session(Runtime(options.runtime), copy.path(), Optimizer::kOff, probed.outputs, {});
    for (const DataSet& set : sets) {
      const std::vector<RunValue> results = run_set(session, interface, set);
      for (size_t i = 0; i < peaks.size(); ++i) {
        for (const double peak : unpack_numbers(*results[i].tensor)) peaks[i] = std::max(peaks[i], peak);
      }
    }
  } catch (const RuntimeFailure& failure) {
    fail(ErrorKind::kUnreadableInput,
         "--test-data: ONNX Runtime cannot load the model: {}. Pass --custom-ops or --ort-library, or leave "
         "the data out",
         failure.what());
  }
  return peaks;
}

std::optional<Refusal> judge_peak(const Value& value, double peak) {
  constexpr double kHeadroom = 2;  // For inputs that the data does not have.
  if (peak * kHeadroom > kLargestFloat16)
    return decline("measured", "'{}' reaches {:.6g} on the test data, and float16 ends at 65504",
                   value.name(), peak);
  if (peak == 0 || peak >= kSmallestNormalFloat16) return std::nullopt;
  return decline("measured", "'{}' reaches only {:.3g} on the test data, which float16 would blur or lose",
                 value.name(), peak);
}

}  // namespace

std::unordered_map<const Value*, Refusal> find_measured_faults(
    const Model& model, const PassOptions& options, const std::function<bool(const Value&)>& is_chosen) {
  std::unordered_map<const Value*, Refusal> faults;
  if (options.get<Float16Options>().test_data.empty()) return faults;
  const ProbedModel probed = with_probes(model, {.has_peak = is_chosen});
  const std::vector<double> peaks = measure_peaks(model, probed, options);
  for (size_t i = 0; i < peaks.size(); ++i) {
    if (auto fault = judge_peak(*probed.gauges[i].value, peaks[i]))
      faults.emplace(probed.gauges[i].value, *std::move(fault));
  }
  return faults;
}

}  // namespace onnx_rewrite::float16
