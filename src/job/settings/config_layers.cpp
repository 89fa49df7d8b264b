#include "job/settings/config_layers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fail.h"

namespace onnx_rewrite {

void ConfigLayers::add_below(const std::string& path) {
  try {
    if (!settings_.configs.contains(path)) settings_.configs.emplace(path, read_config_file(path));
  } catch (const Error& error) {
    fail(ErrorKind::kUsage, "--config '{}': {}", path, error.what());
  }
  ignores_pass_switches_ =
      given_.contains(find_option("only", settings_.scope).option);  // It outranks this file.
  lines_.clear();
  std::string mistake;
  for (const ConfigEntry& entry : settings_.configs.at(path)) {
    const std::string place = fmt::format("--config '{}': line {}", path, entry.line);
    try {
      add(entry, place);
    } catch (const Error& error) {
      if (mistake.empty()) mistake = fmt::format("{}: {}", place, error.what());
    }
  }
  if (!mistake.empty()) throw Error(ErrorKind::kUsage, mistake);
}

void ConfigLayers::add(const ConfigEntry& entry, const std::string& place) {
  const OptionMatch match = find_option(entry.key, settings_.scope);
  if (!match.option || match.option->name == "config") {
    fail(ErrorKind::kUsage,
         "'{}' is not a key of this command. A key is a long option without its dashes, as in 'quiet = "
         "true'{}. "
         "See --help",
         entry.key, entry.is_table ? ", under no [heading]" : "");
  }
  if (const auto [first, is_new] = lines_.try_emplace(match.option, entry.line); !is_new)
    fail(ErrorKind::kUsage, "'{}' repeats the option of line {}. {}", entry.key, first->second,
         kAdviceOnRepeatedKey);
  const std::string named = fmt::format("{}: --{}", place, match.option->name);
  match.option->is_flag() ? add_flag(match, entry, named) : add_values(*match.option, entry, named);
}

void ConfigLayers::add_flag(OptionMatch match, const ConfigEntry& entry, const std::string& place) {
  const std::string text = absl::AsciiStrToLower(fmt::to_string(fmt::join(entry.texts, ",")));
  if (text != "true" && text != "false")
    fail(ErrorKind::kUsage, "'{}' takes true or false, not '{}'", entry.key, text);
  if (ignores_pass_switches_ && match.option->is_pass_switch) return;
  if (!match.is_negated) {
    given_.try_emplace(match.option, GivenValues{{text}, place});
  } else if (text == "false") {
    withdrawn_.insert(match.option);
  } else if (!withdrawn_.contains(match.option)) {
    given_.try_emplace(match.option, GivenValues{{"false"}, place});
  }
}

void ConfigLayers::add_values(const Option& option, const ConfigEntry& entry, const std::string& place) {
  const bool takes_equations = absl::StrContains(option.placeholder, '=');
  const bool takes_names = option.placeholder.starts_with("NAME:") || takes_equations;
  if (entry.is_boolean || (entry.is_table && !takes_names) || std::ranges::count(entry.texts, "") > 0)
    fail(ErrorKind::kUsage, "'{}' takes a value of the form {}", entry.key, option.placeholder);
  GivenValues values{takes_equations ? entry.equations : entry.texts, place};
  // One by one, each item of a list would replace the one before. `only = []` is a choice too: no pass at
  // all.
  if (option.placeholder == kListPlaceholder && (!entry.texts.empty() || option.name == "only"))
    values.texts = {fmt::to_string(fmt::join(entry.texts, ","))};
  given_.try_emplace(&option, std::move(values));
}

}  // namespace onnx_rewrite
