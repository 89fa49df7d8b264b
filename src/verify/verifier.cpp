#include "verify/verifier.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "verify/comparison.h"
#include "verify/weak_outputs.h"

namespace onnx_rewrite {
namespace {

std::string interface_fault(const InterfaceBridge& wanted, const Model& candidate) {
  if (const std::vector<std::string> outputs = output_names(candidate); outputs != wanted.outputs()) {
    return fmt::format("its outputs are ({}) in place of ({})", fmt::join(outputs, ", "),
                       fmt::join(wanted.outputs(), ", "));
  }
  std::set<std::string_view> inputs;
  for (const Declaration* input : feedable_inputs(candidate)) inputs.insert(input->value->name());
  for (const std::string& name : wanted.inputs()) {
    if (!inputs.contains(name)) return fmt::format("it lacks the input '{}'", name);
  }
  for (const Declaration* input : feedable_inputs(candidate)) {
    const Value& value = *input->value;
    if (!value.is_stored() && std::ranges::count(wanted.inputs(), value.name()) == 0)
      return fmt::format("it needs the further input '{}'", value.name());
  }
  return "";
}

std::vector<std::string> warnings_on(const Original& original, const Promise& promise) {
  constexpr size_t kMostListed = 3;
  std::vector<std::string> warnings = original.warnings();
  std::ranges::move(warn_of_weak_outputs(original.interface().outputs(), original.trials()),
                    std::back_inserter(warnings));
  if (const std::vector<std::string>& branches = original.branches_not_run(); !branches.empty()) {
    const size_t more = branches.size() - std::min(branches.size(), kMostListed);
    warnings.push_back(fmt::format("{}{} never ran. Pass inputs that lead there with --test-data",
                                   fmt::join(branches | std::views::take(kMostListed), ", "),
                                   more > 0 ? fmt::format(" and {} more", more) : ""));
  }
  if (!promise.pins_on_purpose && !original.pinned_input().empty()) {
    warnings.push_back(
        fmt::format("the original takes more sizes of '{}' than the other model, and only those that both "
                    "take were tested",
                    original.pinned_input()));
  }
  return warnings;
}

Verification compare_models(const Original& original, const LoadedModel& loaded, Promise promise,
                            ModelRunner::Fallback fallback, std::optional<size_t> only_trial) {
  Verification verification{.status = Verification::Status::kMismatch,
                            .reason = interface_fault(original.interface(), *loaded.model),
                            .bound = fidelity_name(promise.fidelity),
                            .runtime_version = original.setup().runtime.version(),
                            .seed = original.setup().options.seed,
                            .branches_not_run = original.branches_not_run(),
                            .warnings = warnings_on(original, promise)};
  if (!verification.reason.empty()) return verification;
  Candidate candidate(original, loaded, promise, fallback, only_trial);
  compare_with_original(candidate, verification);
  return verification;
}

}  // namespace

Verifier::Verifier(Runtime runtime, LoadedModel original, const Model& candidate,
                   const VerifyOptions& options, InterfaceMap edits)
    : original_(std::make_unique<Original>(std::move(runtime), std::move(original), candidate, options,
                                           std::move(edits))) {}

Verification Verifier::verify(const LoadedModel& candidate, Promise promise,
                              ModelRunner::Fallback fallback) const {
  Verification verification = compare_models(*original_, candidate, promise, fallback, std::nullopt);
  if (verification.status == Verification::Status::kNotVerified) {
    fail_unverified(
        "every output is empty, constant or mere noise on the test inputs, and so is what the changed nodes "
        "compute",
        "Pass inputs that the model responds to with --test-data");
  }
  // The first trial has been repeated already.
  if (verification.differing_trial.value_or(0) > 0)
    original_->require_deterministic(original_->trials()[*verification.differing_trial]);
  return verification;
}

bool Verifier::fails_likewise(const LoadedModel& candidate, Promise promise,
                              const Verification& mismatch) const {
  return compare_models(*original_, candidate, promise, ModelRunner::Fallback::kNone,
                        mismatch.differing_trial)
             .status == Verification::Status::kMismatch;
}

}  // namespace onnx_rewrite
