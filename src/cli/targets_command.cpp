#include <absl/strings/ascii.h>

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/parser.h"
#include "cli/target_report.h"
#include "cli/terminal.h"
#include "target/built_in.h"
#include "target/load.h"

namespace onnx_rewrite::cli {
namespace {

class TargetsCommand final : public Command {
 public:
  void declare_options(Parser& parser) override {
    parser.argument("NAME", name_, "A target whose profile to print, to read or to copy");
  }

  std::vector<std::filesystem::path> protected_paths() const override { return {}; }

  ExitStatus run(const Console& console) override {
    if (!name_.empty()) {
      absl::AsciiStrToLower(&name_);
      print(console.stream, built_in_profile_text(name_));
      profiles_.push_back(load_profile(name_));
      return ExitStatus::kDone;
    }
    std::vector<Row> rows;
    for (const BuiltInProfile& built_in : built_in_profiles()) {
      const Profile& profile = profiles_.emplace_back(load_profile(std::string(built_in.name)));
      rows.push_back({profile.name, std::string(evidence_name(profile.was_run)), profile.summary});
    }
    if (!console.quiet) print(console.stream, table(rows));
    return ExitStatus::kDone;
  }

  void describe(Json& report) const override {
    report["targets"] = Json::array();
    for (const Profile& profile : profiles_) {
      Json sources = Json::object();
      for (const auto& [name, source] : profile.sources) sources[name] = to_json(source);
      report["targets"].push_back({{"name", profile.name},
                                   {"evidence", evidence_name(profile.was_run)},
                                   {"summary", profile.summary},
                                   {"sources", std::move(sources)}});
    }
  }

 private:
  std::string name_;
  std::vector<Profile> profiles_;
};

}  // namespace

std::unique_ptr<Command> make_targets_command() { return std::make_unique<TargetsCommand>(); }

}  // namespace onnx_rewrite::cli
