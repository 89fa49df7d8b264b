// `passes`, `rules` and `targets`.
#include <absl/strings/ascii.h>

#include "cli/commands/commands.h"
#include "cli/terminal.h"
#include "report/json.h"
#include "report/listings.h"
#include "target/load.h"

namespace onnx_rewrite::cli {
namespace {

class PassesCommand final : public Command {
 public:
  using Command::Command;

  ExitStatus run() override {
    call.show(listing_text(pass_listing()));
    return ExitStatus::kDone;
  }

  void describe(Json& report) const override { report["passes"] = pass_listing(); }
};

class RulesCommand final : public Command {
 public:
  using Command::Command;

  ExitStatus run() override {
    rules_ = list_rules(call.settings.request.pass_options);
    call.show(listing_text(rule_listing(rules_)));
    return ExitStatus::kDone;
  }

  void describe(Json& report) const override { report["rules"] = rule_listing(rules_); }

 private:
  std::vector<ListedRule> rules_;
};

class TargetsCommand final : public Command {
 public:
  using Command::Command;

  ExitStatus run() override {
    if (const std::string name = absl::AsciiStrToLower(call.arguments[0]); !name.empty()) {
      print(call.stream, built_in_profile_text(name));
      profiles_.push_back(load_profile(name));
      return ExitStatus::kDone;
    }
    for (const BuiltInProfile& built_in : built_in_profiles())
      profiles_.push_back(load_profile(std::string(built_in.name)));
    call.show(listing_text(target_listing(profiles_)));
    return ExitStatus::kDone;
  }

  void describe(Json& report) const override { report["targets"] = target_listing(profiles_); }

 private:
  std::vector<Profile> profiles_;
};

}  // namespace

CommandSpec passes_command() {
  return {"passes", "passes", "List the passes", kForListings, {}, make_command<PassesCommand>};
}

CommandSpec rules_command() {
  return {"rules",   "rules", "List the rules that the passes are made of",
          kForRules, {},      make_command<RulesCommand>};
}

CommandSpec targets_command() {
  return {"targets",
          "targets [NAME]",
          "List the targets, or print one's profile",
          kForListings,
          {{"NAME", "A target whose profile to print, to read or to copy"}},
          make_command<TargetsCommand>};
}

}  // namespace onnx_rewrite::cli
