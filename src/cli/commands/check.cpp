#include <algorithm>
#include <optional>

#include "cli/commands/commands.h"
#include "cli/log.h"
#include "job/interface_flaws.h"
#include "job/target_check.h"
#include "job/unknown_operators.h"
#include "job/validity.h"
#include "report/json.h"
#include "report/layout.h"
#include "report/target_summary.h"

namespace onnx_rewrite::cli {
namespace {

class CheckCommand final : public Command {
 public:
  using Command::Command;

  ExitStatus run() override {
    try {
      check(call.settings.request);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInvalidInput) throw;
      problems_.emplace_back(error.what());
    }
    is_valid_ = problems_.empty();
    std::ranges::for_each(problems_, log_error);
    call.show(fmt::format("{}: {}\n", printable(call.arguments[0]), *is_valid_ ? "valid" : "invalid"));
    if (target_) {
      call.show(summary(*target_));
      log_target_verdict(*target_, call.settings);
    }
    const bool suits_target = !target_ || call.settings.accepts(*target_);
    return *is_valid_ && suits_target ? ExitStatus::kDone : ExitStatus::kNotMet;
  }

  void describe(Json& report) const override {
    report["input"] = call.arguments[0];
    report["valid"] = is_valid_ ? Json(*is_valid_) : Json();
    report["problems"] = problems_;
    report["target"] = target_ ? to_json(*target_) : Json();
  }

 private:
  /// `request` is the rewrite that the same options would ask for.
  void check(const RewriteRequest& request) {
    LoadedModel loaded = load_argument(call.arguments[0]);
    Model& model = *loaded.model;
    std::ranges::for_each(notes_on_newer_versions(model), log_warning);
    const std::vector<size_t> incomplete = incomplete_outputs(model);
    pin_inputs(model, request.pins);
    complete_outputs(model);
    add_interface_flaws(model, incomplete, loaded.flaws);
    for (const Flaw& flaw : loaded.flaws) problems_.push_back(flaw.text());
    for (const Flaw& flaw : OperatorCensus(model).flaws()) problems_.push_back(flaw.text());
    if (const auto fault = check_fault(model, request.check)) fail_check_of_input(*fault);
    if (!call.settings.target) return;
    target_ = check_with_hints(std::move(loaded.model), loaded.files.model, request,
                               fmt::format("--target {}", *call.settings.target));
  }

  std::optional<TargetReport> target_;
  std::optional<bool> is_valid_;
  std::vector<std::string> problems_;
};

}  // namespace

CommandSpec check_command() {
  return {"check",   "check MODEL",           "Say whether a model is valid, and runs on a --target",
          kForCheck, {{"MODEL", kModelHelp}}, make_command<CheckCommand>};
}

}  // namespace onnx_rewrite::cli
