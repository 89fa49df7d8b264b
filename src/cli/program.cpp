#include "cli/program.h"

#include <algorithm>
#include <array>
#include <functional>
#include <new>
#include <optional>

#include "cli/json_report.h"
#include "cli/log.h"
#include "cli/parser.h"
#include "cli/report_files.h"
#include "cli/terminal.h"
#include "onnx_rewrite/version.h"

namespace onnx_rewrite::cli {
namespace {

struct CommandEntry {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  std::unique_ptr<Command> (*make)();
};

/// The first is the one that needs no name.
constexpr auto kCommands = std::to_array<CommandEntry>({
    {"rewrite", "IN OUT [options]", "Rewrite a model so that it runs on its back end", make_rewrite_command},
    {"inspect", "inspect MODEL", "Show the interface, opsets, operators and widest nodes",
     make_inspect_command},
    {"check", "check MODEL", "Say whether a model is valid, and runs on a --target", make_check_command},
    {"verify", "verify A B", "Run two models and compare their results", make_verify_command},
    {"passes", "passes", "List the passes", make_passes_command},
    {"targets", "targets [NAME]", "List the targets, or print one's profile", make_targets_command},
});

constexpr std::string_view kFooter = R"(Examples:
  onnx-rewrite in.onnx out.onnx --target webgpu
  onnx-rewrite in.onnx out.onnx --max-outputs 6
  onnx-rewrite model.onnx --dry-run --explain

Exit status:
  0  done                        3  the input is unreadable or invalid
  1  a limit or target is unmet  4  the result failed its check or --verify
  2  usage error                 5  no space, no permission, a library missing
From 2 on, the output is untouched.)";

/// Finds the command's name, which only -q and -v may precede, and takes it out of the arguments.
const CommandEntry& take_command(std::vector<std::string>& arguments) {
  const auto first = std::ranges::find_if(arguments, [](const std::string& word) {
    return word != "-q" && word != "--quiet" && word != "-v" && word != "--verbose";
  });
  for (const CommandEntry& entry : std::span(kCommands).subspan(1)) {
    if (first == arguments.end() || *first != entry.name) continue;
    arguments.erase(first);
    return entry;
  }
  return kCommands.front();
}

Parser parser_for(const CommandEntry& entry) {
  const std::string summary(entry.summary);
  if (&entry != &kCommands.front())
    return {summary, fmt::format("Usage: onnx-rewrite {} [options]", entry.usage), ""};
  std::vector<Row> rows;
  rows.reserve(kCommands.size());
  for (const CommandEntry& each : kCommands)
    rows.push_back({fmt::format("onnx-rewrite {}", each.usage), std::string(each.summary)});
  std::string usage = "Usage:\n" + table(rows, "  ");
  usage.pop_back();
  return {"Makes an ONNX model run on the back end that it ships to.", usage, std::string(kFooter)};
}

struct Ending {
  ExitStatus status = ExitStatus::kDone;
  std::optional<std::string> error;
};

Ending attempt(const std::function<ExitStatus()>& work) {
  Ending ending;
  try {
    ending.status = work();
  } catch (const Error& error) {
    ending = {status_of(error.kind()), error.what()};
  } catch (const std::bad_alloc&) {
    ending = {ExitStatus::kEnvironment, "out of memory. Free some, or use a machine with more"};
  } catch (const std::exception& error) {
    ending = {ExitStatus::kBadResult,
              fmt::format("{}. That is a fault in onnx-rewrite, so please report it", error.what())};
  }
  if (ending.error) log_error(*ending.error);
  return ending;
}

Json report_of(const CommandEntry& entry, const Command& command, const Ending& ending) {
  Json report{{"schema", kReportSchema},
              {"version", version()},
              {"command", entry.name},
              {"exit_status", static_cast<int>(ending.status)},
              {"error", ending.error ? Json(*ending.error) : Json()}};
  command.describe(report);
  return report;
}

ExitStatus run_command(const CommandEntry& entry, std::span<const std::string> arguments) {
  const std::unique_ptr<Command> command = entry.make();
  Console console;
  bool verbose = false;
  Parser parser = parser_for(entry);
  parser.flag("-q,--quiet", console.quiet, "Print errors only");
  parser.flag("-v,--verbose", verbose, "Log each stage and its time");
  parser.option(
      "--report", "FILE", [&](const std::string& path) { console.reports.emplace_back(path); },
      "Write the results as JSON, or by extension as .html or .md, on failure too; - is standard output");
  command->declare_options(parser);
  for (const CommandEntry& other : std::span(kCommands).subspan(1)) {
    if (&entry == &kCommands.front()) parser.mention_command(other.name, other.summary);
  }
  bool wants_to_run = true;
  Ending ending = attempt([&] {
    wants_to_run = parser.parse(arguments);
    return ExitStatus::kDone;
  });
  if (!wants_to_run) return ExitStatus::kDone;
  set_up_log(console.quiet, verbose);

  ReportFiles reports(console.reports, *command, parser.config_paths());
  if (reports.uses_stdout() || command->writes_model_to_stdout()) console.stream = stderr;
  if (!ending.error) ending = attempt([&] { return command->run(console); });
  if (!reports.empty()) reports.write(report_of(entry, *command, ending));
  return ending.status;
}

}  // namespace

ExitStatus run_program(std::vector<std::string> arguments) {
  const CommandEntry& entry = take_command(arguments);
  return attempt([&] { return run_command(entry, arguments); }).status;
}

}  // namespace onnx_rewrite::cli
