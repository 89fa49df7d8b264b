#include <optional>

#include "cli/commands/commands.h"
#include "cli/log.h"
#include "cli/terminal.h"
#include "io/text_view.h"
#include "report/inspection.h"
#include "report/json.h"
#include "report/layout.h"

namespace onnx_rewrite::cli {
namespace {

class InspectCommand final : public Command {
 public:
  using Command::Command;

  ExitStatus run() override {
    const LoadedModel loaded = load_argument(call.arguments[0]);
    for (const std::string& flaw : summarize_flaws(loaded.flaws))
      log_warning(flaw + ". It is shown as repaired");
    found_ = inspect(loaded);
    if (call.settings.shows_text) {
      print(call.stream, printable_lines(to_text(*loaded.model)) + '\n');
    } else {
      call.show(summary(*found_, wants_colour(call.stream)));
    }
    return ExitStatus::kDone;
  }

  void describe(Json& report) const override {
    report["input"] = call.arguments[0];
    report["model"] = found_ ? to_json(*found_) : Json();
  }

 private:
  std::optional<Inspection> found_;
};

}  // namespace

CommandSpec inspect_command() {
  return {"inspect",   "inspect MODEL",         "Show the interface, opsets, operators and widest nodes",
          kForInspect, {{"MODEL", kModelHelp}}, make_command<InspectCommand>};
}

}  // namespace onnx_rewrite::cli
