#include "cli/parser.h"

#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/terminal.h"
#include "onnx_rewrite/version.h"

namespace onnx_rewrite::cli {
namespace {

void declare_help(CLI::App& app, const HelpText& help) {
  const std::string group = "Options";
  app.usage(help.usage)->footer(help.footer);
  app.set_help_flag("-h,--help", "Show this help")->group(group);
  app.set_version_flag("--version", fmt::format("onnx-rewrite {} (ONNX {})", version(), onnx_version()),
                       "Show the version")
      ->group(group);
  app.add_option("--completion")
      ->description("Print the script that completes words in a shell")
      ->option_text("bash|zsh")
      ->group(group);
  const auto formatter = app.get_formatter();
  formatter->column_width(32);
  formatter->right_column_width(66);
  formatter->enable_description_formatting(false);
  formatter->enable_footer_formatting(false);
  formatter->enable_default_flag_values(false);
}

/// CLI11 only collects the texts. The resolver reads them.
void declare_option(CLI::App& app, const Option& option) {
  std::string names = fmt::format("--{}", option.name);
  if (!option.short_flag.empty()) names = fmt::format("{},{}", option.short_flag, names);
  if (option.is_pass_switch) names += fmt::format(",!--no-{}", option.name);
  CLI::Option* declared = option.is_flag()
                              ? app.add_flag(names)
                              : app.add_option(names)->option_text(std::string(option.placeholder));
  declared->take_all()
      ->ignore_case(option.is_pass_switch)
      ->description(option.help + (option.is_repeatable ? "; repeatable" : ""))
      ->group(std::string(option.group));
}

std::vector<Offer> offered_options(const CLI::App& app) {
  std::vector<Offer> offers;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_snames())
      offers.push_back({"-" + name, option->get_description(), option->get_option_text()});
    for (const std::string& name : option->get_lnames()) {
      const std::string help = option->check_fname(name) ? "Leave this pass out" : option->get_description();
      offers.push_back({"--" + name, help, option->get_option_text()});
    }
  }
  return offers;
}

CommandLine collect(const CLI::App& app, const CommandSpec& command, std::optional<std::string> mistake) {
  CommandLine line{.settings = {command.scope}, .mistake = std::move(mistake)};
  for (const Argument& argument : command.arguments) {
    const CLI::results_t& texts = app.get_option(argument.name)->results();
    line.arguments.push_back(texts.empty() ? "" : texts.front());
  }
  for (const Option& option : all_options()) {
    if ((option.scopes & command.scope) == 0) continue;
    for (const std::string& text : app.get_option(fmt::format("--{}", option.name))->results())
      line.settings.set(option.name, text);
  }
  return line;
}

}  // namespace

std::optional<CommandLine> parse_command_line(std::span<const std::string> words, const CommandSpec& command,
                                              const HelpText& help) {
  CLI::App app(help.description, "onnx-rewrite");
  declare_help(app, help);
  for (const Argument& argument : command.arguments)
    app.add_option(argument.name)->description(argument.help);
  for (const Option& option : all_options()) {
    if ((option.scopes & command.scope) != 0) declare_option(app, option);
  }
  if (is_completion_request(words)) {
    print(stdout, complete(words, offered_options(app), help.commands));
    return std::nullopt;
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    const CLI::results_t& shells = app.get_option("--completion")->results();
    if (shells.empty()) return collect(app, command, std::nullopt);
    print(stdout, completion_script(shells.back()));
  } catch (const CLI::CallForHelp&) {
    print(stdout, app.help());
  } catch (const CLI::CallForVersion& version_request) {
    print(stdout, fmt::format("{}\n", version_request.what()));
  } catch (const CLI::ParseError& error) {
    const std::string_view complaint = absl::StripPrefix(error.what(), app.get_name() + ": ");
    return collect(app, command, fmt::format("{}. See --help", complaint));
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite::cli
