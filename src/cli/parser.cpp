#include "cli/parser.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "cli/config_file.h"
#include "cli/terminal.h"
#include "fail.h"
#include "onnx_rewrite/version.h"

namespace onnx_rewrite::cli {
namespace {

constexpr std::string_view kNegation = "no-";

bool is_toggle(const CLI::Option& option) { return !option.get_fnames().empty(); }

bool takes_names(const CLI::Option& option) {
  return option.get_option_text().starts_with("NAME:") || option.get_option_text().starts_with("NAME=");
}

std::string option_name(const ConfigEntry& entry) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(entry.key, {{"_", "-"}}));
}

bool truth_of(const ConfigEntry& entry) {
  const std::string text = absl::AsciiStrToLower(fmt::to_string(fmt::join(entry.texts, ",")));
  if (text != "true" && text != "false")
    fail(ErrorKind::kUsage, "'{}' takes true or false, and not '{}'", entry.key, text);
  return text == "true";
}

/// Gives options their values from config files. An option keeps the first that it gets, so the files come
/// after the command line, from the last to the first.
class ConfigReader {
 public:
  explicit ConfigReader(CLI::App& app) : app_(app), only_(app.get_option_no_throw("--only")) {}

  void read(const std::string& path) {
    try {
      ignores_toggles_ = only_ && !only_->empty();  // That --only outranks this file.
      lines_.clear();
      for (const ConfigEntry& entry : read_config_file(path)) apply(entry);
    } catch (const Error& error) {
      fail(ErrorKind::kUsage, "--config '{}': {}", path, error.what());
    }
  }

 private:
  void apply(const ConfigEntry& entry) {
    try {
      CLI::Option& option = option_for(entry);
      require_first_mention(option, entry);
      option.get_expected_min() == 0 ? set_switch(option, entry) : set_values(option, entry);
    } catch (const std::runtime_error& error) {  // Ours, or CLI11's.
      fail(ErrorKind::kUsage, "line {}: {}", entry.line, error.what());
    }
  }

  CLI::Option& option_for(const ConfigEntry& entry) {
    CLI::Option* option = app_.get_option_no_throw("--" + option_name(entry));
    if (option && option->get_configurable()) return *option;
    fail(ErrorKind::kUsage,
         "'{}' is no key of this command. A key is a long option without its dashes, as in 'quiet = true'{}. "
         "See --help",
         entry.key, entry.is_table ? ", under no [heading]" : "");
  }

  void require_first_mention(const CLI::Option& option, const ConfigEntry& entry) {
    const auto [first, is_new] = lines_.try_emplace(&option, entry.line);
    if (is_new) return;
    fail(ErrorKind::kUsage, "'{}' repeats the option of line {}. {}", entry.key, first->second,
         kAdviceOnRepeatedKey);
  }

  void set_switch(CLI::Option& option, const ConfigEntry& entry) {
    const bool is_true = truth_of(entry);
    if (ignores_toggles_ && is_toggle(option)) return;
    if (!option.check_fname(option_name(entry))) {
      set(option, {is_true ? "true" : "false"});
    } else if (!is_true) {
      withdrawn_.insert(&option);
    } else if (!withdrawn_.contains(&option)) {
      set(option, {"false"});
    }
  }

  void set_values(CLI::Option& option, const ConfigEntry& entry) {
    if (entry.is_boolean || (entry.is_table && !takes_names(option)) ||
        std::ranges::count(entry.texts, "") > 0)
      fail(ErrorKind::kUsage, "'{}' takes a value of the form {}", entry.key, option.get_option_text());
    // One by one, each item of a list would replace the one before. No pass at all is a choice, too.
    if (&option == only_ || (option.get_option_text() == kListPlaceholder && !entry.texts.empty())) {
      set(option, {fmt::format("{},", fmt::join(entry.texts, ","))});
    } else {
      set(option, entry.texts);
    }
  }

  void set(CLI::Option& option, const std::vector<std::string>& texts) {
    if (!option.empty() || !settled_.insert(&option).second || texts.empty()) return;
    option.add_result(texts);
    option.run_callback();
  }

  CLI::App& app_;
  const CLI::Option* only_;
  std::set<const CLI::Option*> settled_;        // By any file so far, even with `[]`.
  std::set<const CLI::Option*> withdrawn_;      // By `no-NAME = false`, which undoes only a `no-NAME = true`.
  std::map<const CLI::Option*, size_t> lines_;  // In this file.
  bool ignores_toggles_ = false;
};

}  // namespace

Parser::Parser(const std::string& description, const std::string& usage, const std::string& footer)
    : app_(std::make_unique<CLI::App>(description, "onnx-rewrite")) {
  app_->usage(usage)->footer(footer);
  app_->set_help_flag("-h,--help", "Show this help")->group(group_);
  app_->set_version_flag("--version", fmt::format("onnx-rewrite {} (ONNX {})", version(), onnx_version()),
                         "Show the version")
      ->group(group_);
  app_->add_option("--completion", completion_shell_, "Print the script that completes words in a shell")
      ->option_text("bash|zsh")
      ->configurable(false)
      ->group(group_);
  option(
      "--config", "FILE", [this](const std::string& path) { config_paths_.push_back(path); },
      "Take the options that are not given here from a TOML file; repeatable");
  app_->get_option("--config")->configurable(false);
  const auto formatter = app_->get_formatter();
  formatter->column_width(32);
  formatter->right_column_width(66);
  formatter->enable_description_formatting(false);
  formatter->enable_footer_formatting(false);
  formatter->enable_default_flag_values(false);
}

Parser::~Parser() = default;

void Parser::argument(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->type_name("");
}

void Parser::flag(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag(names, target, help)->group(group_);
}

void Parser::option(const std::string& name, const std::string& placeholder, Handler handler,
                    const std::string& help) {
  const auto handle_all = [name, handler = std::move(handler)](const CLI::results_t& texts) {
    try {
      for (const std::string& text : texts) handler(text);
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}", name, error.what());
    }
    return true;
  };
  app_->add_option(name, handle_all, help)->option_text(placeholder)->take_all()->group(group_);
}

void Parser::toggle(const std::string& name, std::function<void(bool)> handler, const std::string& help) {
  const auto handle = [handler = std::move(handler)](int64_t value) { handler(value > 0); };
  app_->add_flag_function(fmt::format("--{0},!--{1}{0}", name, kNegation), handle, help)
      ->ignore_case()
      ->take_last()
      ->group(group_);
}

void Parser::mention_command(std::string_view name, std::string_view summary) {
  commands_.push_back({.word = std::string(name), .help = std::string(summary)});
}

bool Parser::parse(std::span<const std::string> arguments) {
  if (is_completion_request(arguments)) {
    print(stdout, complete(arguments, offered_options(), commands_));
    return false;
  }
  try {
    app_->parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    if (app_->count("--completion") > 0) {
      print(stdout, completion_script(completion_shell_));
      return false;
    }
    ConfigReader configs(*app_);
    for (const std::string& path : config_paths_ | std::views::reverse) configs.read(path);
    return true;
  } catch (const CLI::CallForHelp&) {
    print(stdout, app_->help());
  } catch (const CLI::CallForVersion& version_request) {
    print(stdout, fmt::format("{}\n", version_request.what()));
  } catch (const CLI::ParseError& error) {
    fail(ErrorKind::kUsage, "{}. See --help", error.what());
  }
  return false;
}

std::vector<Offer> Parser::offered_options() const {
  std::vector<Offer> offers;
  for (const CLI::Option* option : std::as_const(*app_).get_options()) {
    for (const std::string& name : option->get_snames())
      offers.push_back({"-" + name, option->get_description(), option->get_option_text()});
    for (const std::string& name : option->get_lnames()) {
      const std::string help = option->check_fname(name) ? "Leave this pass out" : option->get_description();
      offers.push_back({"--" + name, help, option->get_option_text()});
    }
  }
  return offers;
}

}  // namespace onnx_rewrite::cli
