#include "cli/pass_selection.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "fail.h"
#include "options/values.h"
#include "passes/pipeline.h"
#include "target/advice.h"

namespace onnx_rewrite::cli {
namespace {

std::string_view enabled_by_note(const Pass& pass) {
  if (pass.enabled_by == EnabledBy::kDefault) return "; on by default";
  if (pass.enabled_by == EnabledBy::kTarget) return "; on with --target";
  return pass.enabled_by == EnabledBy::kOptimize ? "; on with -O" : "";
}

/// What a profile calls -O among its passes.
constexpr std::string_view kOptimize = "optimize";

using OptionSetting = Setting<std::vector<std::string>>;

std::pair<const Pass*, const PassOption*> option_of(const OptionSetting& setting) {
  std::vector<std::string_view> names;
  for (const Pass& pass : all_passes()) {
    for (const PassOption& option : pass.options) {
      if (option.spec.name == setting.name) return {&pass, &option};
      names.push_back(option.spec.name);
    }
  }
  fail(ErrorKind::kUsage, "{}: there is no option '{}'. {}", setting.place, setting.name,
       advice_on(setting.name, names));
}

const Pass& pass_of(const Setting<bool>& setting) {
  if (const Pass* pass = find_pass(setting.name)) return *pass;
  std::vector<std::string_view> names{kOptimize};
  std::ranges::transform(all_passes(), std::back_inserter(names), &Pass::name);
  fail(ErrorKind::kUsage, "{}: there is no pass '{}'. {}", setting.place, setting.name,
       advice_on(setting.name, names));
}

void apply_setting(const OptionSetting& setting, const PassOption& option, PassOptions& options) {
  try {
    if (!option.spec.is_repeatable) return option.set(options, fmt::to_string(fmt::join(setting.value, ",")));
    for (const std::string& text : setting.value) option.set(options, text);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}: {}", setting.place, setting.name, error.what());
  }
}

}  // namespace

void PassSelection::declare_options(Parser& parser) {
  parser.start_group("Passes, in the order in which they run");
  for (const Pass& pass : all_passes()) {
    parser.toggle(
        std::string(pass.name), [this, &pass](bool on) { choice_.toggled[&pass] = on; },
        fmt::format("{} ({}{})", pass.summary, fidelity_name(pass.fidelity), enabled_by_note(pass)));
  }
  parser.flag("-O,--optimize", choice_.optimize, "Add the passes that make a model smaller and faster");
  parser.option(
      "--only", "A,B", [this](const std::string& names) { add_to_only(names); }, "Run just these passes");

  parser.start_group("Options of passes, which turn their pass on");
  for (const Pass& pass : all_passes()) {
    for (const PassOption& option : pass.options) {
      const OptionSpec& spec = option.spec;
      const auto handle = [this, &pass, &option](const std::string& text) {
        option.set(options_, text);
        choice_.given_options[option.spec.name] = &pass;
      };
      if (spec.is_flag()) {
        parser.toggle(
            std::string(spec.name),
            [handle](bool on) {
              if (on) handle("");
            },
            spec.help);
      } else {
        parser.option(fmt::format("--{}", spec.name), std::string(spec.placeholder), handle, spec.help);
      }
    }
  }
}

void PassSelection::adopt(const Profile& target) {
  options_.target = &target;
  choice_.has_target = true;
  PassOptions overridden;
  for (const OptionSetting& setting : target.options) {
    const auto [pass, option] = option_of(setting);
    apply_setting(setting, *option, choice_.given_options.contains(setting.name) ? overridden : options_);
    choice_.by_target[pass] = true;
  }
  for (const Setting<bool>& setting : target.passes) {
    if (setting.name == kOptimize) {
      choice_.target_optimizes = setting.value;
    } else {
      choice_.by_target[&pass_of(setting)] = setting.value;
    }
  }
  if (!choice_.given_options.contains("max-outputs")) options_.bindings = binding_limit(target);
}

void PassSelection::add_to_only(const std::string& names) {
  std::set<const Pass*>& only = choice_.only ? *choice_.only : choice_.only.emplace();
  for (const std::string_view name : parse_list(names)) only.insert(&pass_named(name));
}

PassChoice PassSelection::choice() const {
  PassChoice choice = choice_;
  if (options_.narrow_io) choice.given_options["narrow-io"] = find_pass("narrow-int64");
  return choice;
}

std::vector<std::string_view> PassSelection::lossy_by_target() const {
  std::vector<std::string_view> names;
  for (const Pass* pass : passes()) {
    if (pass->fidelity == Fidelity::kLossy && !choice().by_user(*pass)) names.push_back(pass->name);
  }
  return names;
}

PassOptions PassSelection::options() const {
  PassOptions options = options_;
  options.turned_off = choice().turned_off();
  options.unmentioned = choice().unmentioned();
  return options;
}

std::vector<std::string> PassSelection::warnings() const {
  std::vector<std::string> sentences = choice().warnings();
  for (const Pass* pass : passes()) {
    if (pass->options_warning) sentences.push_back(pass->options_warning(options_));
  }
  std::erase(sentences, "");
  return sentences;
}

}  // namespace onnx_rewrite::cli
