#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/terminal.h"
#include "passes/pipeline.h"

namespace onnx_rewrite::cli {
namespace {

std::string enabled_by_text(const Pass& pass) {
  if (pass.enabled_by == EnabledBy::kDefault) return "default";
  if (pass.enabled_by == EnabledBy::kTarget) return "--target";
  return pass.enabled_by == EnabledBy::kOptimize ? "-O" : "flag";
}

class PassesCommand final : public Command {
 public:
  void declare_options(Parser& /*parser*/) override {}
  std::vector<std::filesystem::path> protected_paths() const override { return {}; }

  ExitStatus run(const Console& console) override {
    std::vector<Row> rows;
    for (const Pass& pass : all_passes()) {
      rows.push_back({std::string(pass.name), std::string(fidelity_name(pass.fidelity)),
                      enabled_by_text(pass), std::string(pass.summary)});
    }
    if (!console.quiet) print(console.stream, table(rows));
    return ExitStatus::kDone;
  }

  void describe(Json& report) const override {
    for (const Pass& pass : all_passes()) {
      report["passes"].push_back({{"name", pass.name},
                                  {"fidelity", fidelity_name(pass.fidelity)},
                                  {"enabled_by", enabled_by_text(pass)},
                                  {"summary", pass.summary}});
    }
  }
};

}  // namespace

std::unique_ptr<Command> make_passes_command() { return std::make_unique<PassesCommand>(); }

}  // namespace onnx_rewrite::cli
