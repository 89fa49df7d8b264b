#include "cli/program.h"

#include <algorithm>
#include <array>
#include <functional>
#include <new>
#include <optional>

#include "cli/commands/commands.h"
#include "cli/log.h"
#include "cli/parser.h"
#include "cli/terminal.h"
#include "report/json.h"
#include "report/layout.h"
#include "report/report_files.h"

namespace onnx_rewrite::cli {
namespace {

/// The first is the one that needs no name.
std::span<const CommandSpec> all_commands() {
  static const std::array commands{rewrite_command(), inspect_command(), check_command(),  verify_command(),
                                   passes_command(),  rules_command(),   targets_command()};
  return commands;
}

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
const CommandSpec& take_command(std::vector<std::string>& arguments) {
  const auto first = std::ranges::find_if(arguments, [](const std::string& word) {
    return word != "-q" && word != "--quiet" && word != "-v" && word != "--verbose";
  });
  for (const CommandSpec& entry : all_commands().subspan(1)) {
    if (first == arguments.end() || *first != entry.name) continue;
    arguments.erase(first);
    return entry;
  }
  return all_commands().front();
}

HelpText help_for(const CommandSpec& spec) {
  if (&spec != &all_commands().front())
    return {std::string(spec.summary), fmt::format("Usage: onnx-rewrite {} [options]", spec.usage)};
  HelpText help{.description = "Makes an ONNX model run on the back end that it ships to.",
                .footer = std::string(kFooter)};
  std::vector<Row> rows;
  for (const CommandSpec& each : all_commands()) {
    rows.push_back({fmt::format("onnx-rewrite {}", each.usage), std::string(each.summary)});
    if (&each != &spec) help.commands.push_back({std::string(each.name), std::string(each.summary)});
  }
  help.usage = "Usage:\n" + table(rows, "  ");
  help.usage.pop_back();
  return help;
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

Json report_of(const CommandSpec& spec, const Command& command, const Ending& ending) {
  Json report = start_report(spec.name, static_cast<int>(ending.status), ending.error);
  command.describe(report);
  return report;
}

ExitStatus run_command(const CommandSpec& spec, const CommandLine& line) {
  Invocation call{line.arguments};
  Ending ending = attempt([&] {
    try {
      resolve(line.settings, call.settings);
    } catch (const Error&) {
      if (!line.mistake) throw;  // Otherwise this error may only follow from that one.
    }
    if (line.mistake) throw Error(ErrorKind::kUsage, *line.mistake);
    return ExitStatus::kDone;
  });
  set_up_log(call.settings.quiet, call.settings.verbose);

  const std::unique_ptr<Command> command = spec.make(call);
  ReportFiles reports(call.settings, call.arguments, command->writes_model_to_stdout());
  if (reports.uses_stdout() || command->writes_model_to_stdout()) call.stream = stderr;
  if (!ending.error) ending = attempt([&] { return command->run(); });
  if (!reports.empty()) reports.write(report_of(spec, *command, ending));
  return ending.status;
}

}  // namespace

void Invocation::show(std::string_view text) const {
  if (!settings.quiet) print(stream, text);
}

ExitStatus run_program(std::vector<std::string> arguments) {
  const auto work = [&] {
    const CommandSpec& spec = take_command(arguments);
    const std::optional<CommandLine> line = parse_command_line(arguments, spec, help_for(spec));
    return line ? run_command(spec, *line) : ExitStatus::kDone;
  };
  return attempt(work).status;
}

}  // namespace onnx_rewrite::cli
