#include <nlohmann/json.hpp>
#include <optional>

#include "cli/log.h"
#include "cli/model_command.h"
#include "cli/pin_flags.h"
#include "cli/terminal.h"
#include "job/validity.h"

namespace onnx_rewrite::cli {
namespace {

class CheckCommand final : public ModelCommand {
 public:
  void declare_options(Parser& parser) override {
    declare_model(parser);
    parser.flag("--full-check", full_check_, "Add strict shape inference");
    declare_pin_options(parser, pins_);
  }

  ExitStatus run(const Console& console) override {
    try {
      check();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInvalidInput) throw;
      problems_.emplace_back(error.what());
    }
    is_valid_ = problems_.empty();
    for (const std::string& problem : problems_) log_error(problem);
    if (!console.quiet)
      print(console.stream, fmt::format("{}: {}\n", printable(path()), *is_valid_ ? "valid" : "invalid"));
    return *is_valid_ ? ExitStatus::kDone : ExitStatus::kNotMet;
  }

  void describe(Json& report) const override {
    report["input"] = path();
    report["valid"] = is_valid_ ? Json(*is_valid_) : Json();
    report["problems"] = problems_;
  }

 private:
  void check() {
    const LoadedModel loaded = load();
    require_checkable_versions(*loaded.model);
    if (loaded.was_unsorted) {
      problems_.emplace_back("the model's nodes are not in topological order. Any rewrite sorts them");
    }
    pin_inputs(*loaded.model, pins_);
    require_valid(*loaded.model, full_check_ ? CheckDepth::kFull : CheckDepth::kStructure);
  }

  Pins pins_;
  bool full_check_ = false;
  std::optional<bool> is_valid_;
  std::vector<std::string> problems_;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace onnx_rewrite::cli
