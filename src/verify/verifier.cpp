#include "verify/verifier.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "fail.h"
#include "verify/arithmetic.h"
#include "verify/weak_outputs.h"

namespace onnx_rewrite {
namespace {

[[noreturn]] void fail_unverified(std::string_view why, std::string_view way_out) {
  fail(ErrorKind::kUnreadableInput, "nothing was verified: {}. {}", why, way_out);
}

std::string_view advice_on_load_failure(std::string_view message) {
  const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
  if (says("IR version") || says("official support for domain"))
    return "Pass --ort-library with a newer ONNX Runtime";
  if (says("not a registered function/op") || says("No Op registered"))
    return "Pass --custom-ops with the library that has this operator";
  if (says("Could not find an implementation"))
    return "Pass --ort-library with a runtime that has this kernel";
  return "'onnx-rewrite check --full-check' says whether the model is valid";
}

ModelRunner open_original(const Runtime& runtime, const LoadedModel& original, const Seeding& seeding,
                          bool is_edited) {
  try {
    return {runtime, original, seeding,
            is_edited ? ModelRunner::Fallback::kAlwaysCopy : ModelRunner::Fallback::kCopy};
  } catch (const RuntimeFailure& failure) {
    fail_unverified(
        fmt::format("ONNX Runtime {} cannot load the original: {}", runtime.version(), failure.what()),
        advice_on_load_failure(failure.what()));
  }
}

/// Each under its input's name.
std::map<std::string, Dims> checked_test_shapes(const Interface& interface,
                                                const std::map<std::string, Dims>& given) {
  constexpr std::string_view kOption = "--test-shape";
  std::map<std::string, Dims> shapes;
  for (const auto& [name, dims] : given) {
    const InputSpec& input = name.empty() ? interface.only_input(kOption) : interface.input(name, kOption);
    require_fitting_shape(input, dims, kOption);
    if (shapes.try_emplace(input.name, dims).first->second != dims)
      fail(ErrorKind::kUsage, "{}: '{}' is given two shapes. Leave one out", kOption, input.name);
  }
  return shapes;
}

AssumedRanges with_old_names(AssumedRanges ranges, const InterfaceMap& edits) {
  for (AssumedRange& range : ranges) range.input = edits.old_name(range.input);
  return ranges;
}

/// Test data is often older than a `--rename`.
std::vector<DataSet> read_data_by_either_name(std::span<const std::filesystem::path> paths,
                                              Interface interface, const InterfaceMap& edits) {
  try {
    return read_test_data(paths, interface);
  } catch (const Error&) {
    if (edits.new_names.empty()) throw;
  }
  for (InputSpec& input : interface.inputs) input.name = edits.old_name(input.name);
  std::vector<DataSet> sets = read_test_data(paths, interface);
  for (DataSet& set : sets) {
    for (auto& [name, value] : std::exchange(set.feeds, {}))
      set.feeds[edits.new_name(name)] = std::move(value);
  }
  return sets;
}

RunRecord record_of(const Trial& trial) {
  RunRecord record{trial.label};
  for (const auto& [name, value] : trial.feeds) {
    const TensorPtr& tensor = value.items.empty() ? value.tensor : value.items.front().tensor;
    if (tensor) record.inputs.push_back({name, tensor->dims});
  }
  return record;
}

std::string trial_text(const Trial& trial) {
  return fmt::format("on {} ({})", shapes_text(trial.feeds), trial.label);
}

}  // namespace

Verifier::Verifier(Runtime runtime, const LoadedModel& original, const Model& candidate,
                   VerifyOptions options, const InterfaceMap& edits)
    : runtime_(std::move(runtime)),
      options_(std::move(options)),
      seeding_(choose_seeding(*original.model, candidate, options_.seed)),
      arithmetic_(narrowest_arithmetic(*original.model)),
      interface_bridge_(*original.model, candidate, edits),
      inputs_(interface_bridge_.inputs()),
      outputs_(interface_bridge_.outputs()) {
  require_fitting_ranges(*original.model, with_old_names(options_.ranges, edits));
  const Interface interface = read_interface(*original.model, candidate, options_.ranges, edits);
  options_.shapes = checked_test_shapes(interface, options_.shapes);
  for (const InputSpec& input : interface.inputs) {
    if (input.type || input.has_default) continue;
    fail_unverified(fmt::format("the input '{}' is neither a tensor nor a sequence of tensors", input.name),
                    "Compare the two models in your own program");
  }
  if (outputs_.empty()) fail_unverified("the original has no outputs", "Export it with those that you need");
  run_original(original, interface, edits);
  if (!edits.extents.empty()) {
    reference_.warnings.push_back(
        fmt::format("the original takes only one size of '{}', so it was run with that size left open",
                    edits.extents.begin()->first));
  }
  for (std::string& warning : warn_of_weak_outputs(outputs_, reference_.trials)) {
    reference_.warnings.push_back(std::move(warning));
  }
  if (const auto pinned = std::ranges::find_if(interface.inputs, &InputSpec::is_pinned);
      pinned != interface.inputs.end()) {
    reference_.warnings.push_back(
        fmt::format("the original takes more sizes of '{}' than the other model, and only those that both "
                    "take were tested",
                    pinned->name));
  }
}

void Verifier::run_original(const LoadedModel& original, const Interface& interface,
                            const InterfaceMap& edits) {
  std::vector<DataSet> sets = read_data_by_either_name(options_.data, interface, edits);
  ModelRunner runner =
      open_original(runtime_, original, seeding_, interface_bridge_.prepare(*original.model));
  const RunModel run = [&](const Feeds& feeds) { return interface_bridge_.run(runner, feeds); };
  try {
    reference_ = make_reference(run, interface, options_, std::move(sets));
    require_deterministic(run);
    for (Trial& trial : reference_.trials) interface_bridge_.hand_over(trial);
  } catch (const RuntimeFailure& failure) {
    fail_unverified(fmt::format("the original does not run {}", failure.what()),
                    "Pass sizes that it accepts with --test-shape, or values with --test-data");
  }
}

void Verifier::require_deterministic(const RunModel& original) const {
  for (const Trial& trial : reference_.trials) {
    const std::vector<RunValue> again = original(trial.feeds);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (is_identical(trial.outputs[i], again[i])) continue;
      fail_unverified(
          fmt::format("the original is not deterministic: two runs {} give different values of '{}'",
                      trial_text(trial), outputs_[i]),
          "Pass inputs that turn its randomness off with --test-data");
    }
  }
}

Verification Verifier::check(const LoadedModel& candidate, Fidelity fidelity,
                             ModelRunner::Fallback fallback) const {
  // The CPU provider widens float16 at points that depend on the graph's structure.
  if (arithmetic_ == ElementType::kFloat16) fidelity = std::max(fidelity, Fidelity::kRounding);
  if (fidelity == Fidelity::kUnproven) fidelity = Fidelity::kRounding;
  const Bound bound{fidelity, arithmetic_to_allow(arithmetic_, *candidate.model, fidelity), options_.atol,
                    options_.rtol};
  Verification verification{.reason = interface_fault(*candidate.model),
                            .bound = bound.name(),
                            .runtime_version = runtime_.version(),
                            .seed = options_.seed,
                            .warnings = reference_.warnings};
  try {
    if (verification.reason.empty()) {
      ModelRunner runner(runtime_, candidate, seeding_, fallback);
      TypeBridge bridge(*candidate.model);
      verification.reason = run_candidate(runner, bridge, bound, verification);
      verification.bridged = bridge.bridged();
    }
  } catch (const RuntimeFailure& failure) {
    verification.reason = fmt::format("it does not load: {}", failure.what());
  }
  using enum Verification::Status;
  verification.status = verification.reason.empty() ? kPassed : kMismatch;
  return verification;
}

std::string Verifier::interface_fault(const Model& candidate) const {
  if (const std::vector<std::string> outputs = output_names(candidate); outputs != outputs_) {
    return fmt::format("its outputs are ({}) in place of ({})", fmt::join(outputs, ", "),
                       fmt::join(outputs_, ", "));
  }
  std::set<std::string_view> inputs;
  for (const Declaration* input : feedable_inputs(candidate)) inputs.insert(input->value->name());
  for (const std::string& name : inputs_) {
    if (!inputs.contains(name)) return fmt::format("it lacks the input '{}'", name);
  }
  for (const Declaration* input : feedable_inputs(candidate)) {
    const Value& value = *input->value;
    if (!value.initializer() && !value.sparse_initializer() &&
        std::ranges::count(inputs_, value.name()) == 0) {
      return fmt::format("it needs the further input '{}'", value.name());
    }
  }
  return "";
}

/// Returns the first fault.
std::string Verifier::run_candidate(ModelRunner& candidate, TypeBridge& bridge, const Bound& bound,
                                    Verification& verification) const {
  std::string fault;
  for (const Trial& trial : reference_.trials) {
    verification.runs.push_back(record_of(trial));
    std::vector<RunValue> outputs;
    try {
      outputs = candidate.run(options_.bridges_types ? bridge.narrow(trial.feeds) : trial.feeds);
    } catch (const RuntimeFailure& failure) {
      return fault.empty() ? fmt::format("it does not run {}: {}", trial_text(trial), failure.what()) : fault;
    }
    verification.outputs.resize(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (options_.bridges_types) outputs[i] = bridge.widen(outputs_[i], outputs[i], trial.outputs[i]);
      const Difference difference = compare(trial.outputs[i], outputs[i], bound);
      verification.outputs[i].name = outputs_[i];
      verification.outputs[i].difference.include(difference);
      if (fault.empty() && !difference.fault.empty()) {
        fault = fmt::format("the output '{}' {} {}", outputs_[i], difference.fault, trial_text(trial));
      }
    }
  }
  return fault;
}

}  // namespace onnx_rewrite
