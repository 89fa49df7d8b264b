#include <nlohmann/json.hpp>

#include <algorithm>
#include <optional>

#include "cli/log.h"
#include "cli/model_command.h"
#include "cli/pass_selection.h"
#include "cli/pin_flags.h"
#include "cli/target_flags.h"
#include "cli/target_report.h"
#include "cli/terminal.h"
#include "job/interface_flaws.h"
#include "job/target_check.h"
#include "job/unknown_operators.h"
#include "job/validity.h"

namespace onnx_rewrite::cli {
namespace {

class CheckCommand final : public ModelCommand {
 public:
  void declare_options(Parser& parser) override {
    declare_model(parser);
    parser.flag("--full-check", full_check_, "Add strict shape inference");
    target_.declare_options(parser, "Say what will fail on a back end, and what will fall back");
    declare_pin_options(parser, pins_);
  }

  std::vector<std::filesystem::path> protected_paths() const override { return {path(), target_.path()}; }

  ExitStatus run(const Console& console) override {
    const Profile* profile = target_.load();
    try {
      check(profile);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInvalidInput) throw;
      problems_.emplace_back(error.what());
    }
    is_valid_ = problems_.empty();
    for (const std::string& problem : problems_) log_error(problem);
    if (!console.quiet)
      print(console.stream, fmt::format("{}: {}\n", printable(path()), *is_valid_ ? "valid" : "invalid"));
    if (fitness_ && !console.quiet) print(console.stream, summary(*fitness_));
    const bool suits_target = !fitness_ || target_.accepts(*fitness_);
    return *is_valid_ && suits_target ? ExitStatus::kDone : ExitStatus::kNotMet;
  }

  void describe(Json& report) const override {
    report["input"] = path();
    report["valid"] = is_valid_ ? Json(*is_valid_) : Json();
    report["problems"] = problems_;
    report["target"] = fitness_ ? to_json(*fitness_) : Json();
  }

 private:
  void check(const Profile* profile) {
    LoadedModel loaded = load();
    Model& model = *loaded.model;
    std::ranges::for_each(notes_on_newer_versions(model), log_warning);
    const std::vector<size_t> incomplete = incomplete_outputs(model);
    pin_inputs(model, pins_);
    complete_outputs(model);
    add_interface_flaws(model, incomplete, loaded.flaws);
    for (const Flaw& flaw : loaded.flaws) problems_.push_back(flaw.text());
    for (const Flaw& flaw : OperatorCensus(model).flaws()) problems_.push_back(flaw.text());
    if (const auto fault = check_fault(model, full_check_ ? CheckDepth::kFull : CheckDepth::kStructure))
      fail_check_of_input(*fault);
    if (profile) check_fitness(std::move(loaded), *profile);
  }

  void check_fitness(LoadedModel loaded, const Profile& profile) {
    PassSelection preset;
    preset.adopt(profile);
    const RewriteRequest rewrite{.pins = pins_, .passes = preset.passes(), .pass_options = preset.options()};
    fitness_ = check_with_hints(std::move(loaded.model), loaded.files.model, rewrite,
                                fmt::format("--target {}", target_.text()));
  }

  Pins pins_;
  TargetFlags target_;
  std::optional<TargetReport> fitness_;
  bool full_check_ = false;
  std::optional<bool> is_valid_;
  std::vector<std::string> problems_;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace onnx_rewrite::cli
