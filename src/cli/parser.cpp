#include "cli/parser.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <ranges>
#include <set>
#include <sstream>
#include <utility>

#include "cli/config_text.h"
#include "cli/terminal.h"
#include "fail.h"
#include "onnx_rewrite/version.h"

namespace onnx_rewrite::cli {
namespace {

constexpr std::string_view kNegation = "no-";

bool is_toggle(const CLI::Option& option) { return !option.get_fnames().empty(); }

/// CLI11's TOML, held to the options of one command. It reads the files from the last to the first, since an
/// option keeps the first values that it is given.
class ConfigReader final : public CLI::ConfigTOML {
 public:
  /// `app` has parsed the command line.
  explicit ConfigReader(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& text) const override {
    const CLI::Option* only = app_.get_option_no_throw("--only");
    const bool ignores_toggles = only && !only->empty();  // That --only outranks this file.
    std::vector<CLI::ConfigItem> kept;
    for (auto& [option, item] : merge_repeats(CLI::ConfigTOML::from_config(text))) {
      if (option->get_expected_min() == 0) require_one_truth_value(item);
      if (emptied_.contains(option) || (ignores_toggles && is_toggle(*option))) continue;
      // One by one, each item of a list would replace the one before. No pass at all is a choice, too.
      if (option == only || (option->get_option_text() == kListPlaceholder && !item.inputs.empty()))
        item.inputs = {fmt::format("{},", fmt::join(item.inputs, ","))};
      if (item.inputs.empty()) {
        emptied_.insert(option);
      } else {
        kept.push_back(std::move(item));
      }
    }
    return kept;
  }

 private:
  using Settings = std::vector<std::pair<const CLI::Option*, CLI::ConfigItem>>;

  /// CLI11 merges only neighbours, and drops a later repeat without a word.
  Settings merge_repeats(std::vector<CLI::ConfigItem> parsed) const {
    const std::set<const CLI::Option*> withdrawn_by_later_file = withdrawn_;
    Settings settings;
    for (CLI::ConfigItem& item : parsed) {
      const CLI::Option* option = &option_for(item);
      // CLI11 puts a mark between the values of a repeated key, and reads a last comma as an empty value.
      std::erase_if(item.inputs, [](const std::string& value) { return value == "%%" || value.empty(); });
      if (option->check_fname(item.name)) {
        const bool turns_off = state_positively(item);
        if (!turns_off) withdrawn_.insert(option);
        if (!turns_off || withdrawn_by_later_file.contains(option)) continue;
      }
      const auto earlier = std::ranges::find(settings, option, &Settings::value_type::first);
      if (earlier == settings.end()) {
        settings.emplace_back(option, std::move(item));
      } else {
        std::ranges::copy(item.inputs, std::back_inserter(earlier->second.inputs));
      }
    }
    return settings;
  }

  const CLI::Option& option_for(const CLI::ConfigItem& item) const {
    const CLI::Option* option = app_.get_option_no_throw("--" + item.fullname());
    if (!option || !option->get_configurable()) {
      fail(ErrorKind::kUsage,
           "'{}' is no key of this command. A key is a long option without its dashes, as in "
           "'quiet = true'. See --help",
           item.fullname());
    }
    return *option;
  }

  /// `no-NAME = true` becomes `NAME = false`. False for `no-NAME = false`, which asks for nothing.
  static bool state_positively(CLI::ConfigItem& item) {
    require_one_truth_value(item);
    item.name.erase(0, kNegation.size());
    return std::exchange(item.inputs.front(), "false") == "true";
  }

  static void require_one_truth_value(CLI::ConfigItem& item) {
    const std::string written = fmt::to_string(fmt::join(item.inputs, ", "));
    std::set<std::string> values;
    for (const std::string& value : item.inputs) values.insert(CLI::detail::to_lower(value));
    if (values.size() != 1 || (!values.contains("true") && !values.contains("false")))
      fail(ErrorKind::kUsage, "'{}' takes true or false, once, and not '{}'", item.name, written);
    item.inputs = {*values.begin()};
  }

  const CLI::App& app_;
  mutable std::set<const CLI::Option*> emptied_;    // By `[]` in a later file.
  mutable std::set<const CLI::Option*> withdrawn_;  // By `no-NAME = false`.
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
    app_->config_formatter(std::make_shared<ConfigReader>(*app_));
    for (const std::string& path : config_paths_ | std::views::reverse) read_config(path);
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

void Parser::read_config(const std::string& path) {
  try {
    std::istringstream text(read_config_text(path));
    app_->parse_from_stream(text);
  } catch (const std::runtime_error& error) {  // Ours, or CLI11's.
    fail(ErrorKind::kUsage, "--config '{}': {}", path, error.what());
  }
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
