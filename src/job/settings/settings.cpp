#include "job/settings/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <exception>
#include <iterator>
#include <ranges>
#include <utility>

#include "fail.h"
#include "job/settings/config_layers.h"
#include "passes/convert/float16/options.h"
#include "passes/pipeline.h"
#include "passes/tune/options.h"
#include "target/advice.h"
#include "target/load.h"

namespace onnx_rewrite {
namespace {

/// What a profile calls -O among its passes.
constexpr std::string_view kOptimize = "optimize";

bool parse_truth(const std::string& text) {
  const std::string word = absl::AsciiStrToLower(text);
  bool is_on = word == "on";
  if (!is_on && word != "off" && !absl::SimpleAtob(word, &is_on))
    fail(ErrorKind::kUsage, "'{}' is neither true nor false", text);
  return is_on;
}

/// Returns whether the option is in effect: it has a value, or is a flag that is on.
bool apply_values(const Option& option, const GivenValues& values, ResolvedSettings& resolved) {
  if (values.texts.empty()) return false;
  try {
    if (option.is_flag()) {
      const bool is_on = parse_truth(values.texts.back());
      option.set(resolved, fmt::to_string(is_on));
      return is_on;
    }
    for (const std::string& text : values.texts) option.set(resolved, text);
    return true;
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", values.place, error.what());
  }
}

template <typename Predicate>
std::string advice_on_option(std::string_view name, Predicate fits) {
  std::vector<std::string_view> names;
  for (const Option& option : all_options()) {
    if (fits(option)) names.push_back(option.name);
  }
  return advice_on(name, names);
}

const Pass& pass_in_profile(const Setting<bool>& setting) {
  if (const Pass* pass = find_pass(setting.name)) return *pass;
  std::vector<std::string_view> names{kOptimize};
  std::ranges::transform(all_passes(), std::back_inserter(names), &Pass::name);
  fail(ErrorKind::kUsage, "{}: there is no pass '{}'. {}", setting.place, setting.name,
       advice_on(setting.name, names));
}

GivenOptions::value_type option_in_profile(const Setting<std::vector<std::string>>& setting) {
  const Option* option = find_option(setting.name, kForRewrite).option;
  if (!option || !option->fits_profile) {
    fail(ErrorKind::kUsage, "{}: there is no option '{}' for a profile. {}", setting.place, setting.name,
         advice_on_option(setting.name, [](const Option& each) { return each.fits_profile; }));
  }
  std::vector<std::string> texts = setting.value;
  if (!option->is_repeatable) texts = {fmt::to_string(fmt::join(texts, ","))};
  if (option->names_input_file) {
    for (std::string& path : texts) path = (std::filesystem::path(setting.folder) / path).string();
  }
  return {option, {std::move(texts), fmt::format("{}: {}", setting.place, setting.name)}};
}

class Resolver {
 public:
  Resolver(Settings& settings, ResolvedSettings& resolved)
      : settings_(settings), resolved_(resolved), by_user_(settings.given) {}

  void run() {
    read_configs();
    attempt([&] { read_profile(); });
    for (const Option& option : all_options()) {
      attempt([&] { apply_from_profile(option); });
      attempt([&] { apply_from_user(option); });
    }
    if (first_error_) std::rethrow_exception(first_error_);
    if (settings_.profile) adopt_passes(*settings_.profile);
    require_consistency();
    complete_request();
  }

 private:
  template <typename Step>
  void attempt(Step step) {
    try {
      step();
    } catch (const Error&) {
      if (!first_error_) first_error_ = std::current_exception();
    }
  }

  std::vector<std::string> texts_by_user(std::string_view name) const {
    const auto values = by_user_.find(find_option(name, settings_.scope).option);
    return values == by_user_.end() ? std::vector<std::string>() : values->second.texts;
  }

  void read_configs() {
    const std::vector<std::string> paths = texts_by_user("config");
    ConfigLayers layers(settings_, by_user_);
    for (const std::string& path : paths | std::views::reverse) attempt([&] { layers.add_below(path); });
  }

  void read_profile() {
    const std::vector<std::string> targets = texts_by_user("target");
    // Two targets are a mistake that the option itself reports.
    if (targets.empty() || std::ranges::count(targets, targets.front()) < std::ssize(targets)) return;
    if (!settings_.profile) settings_.profile = std::make_shared<Profile>(load_profile(targets.front()));
    resolved_.request.pass_options.target = settings_.profile.get();
    resolved_.choice.has_target = true;
    for (const auto& setting : settings_.profile->options)
      attempt([&] { by_profile_.insert(option_in_profile(setting)); });
  }

  void note_input_files(const Option& option, const GivenValues& values) {
    if (!option.names_input_file) return;
    for (const std::string& path : values.texts) resolved_.input_files.push_back({option.name, path});
  }

  void apply_from_profile(const Option& option) {
    const auto values = by_profile_.find(&option);
    if (values == by_profile_.end()) return;
    note_input_files(option, values->second);
    ResolvedSettings overridden;  // A mistake in a profile counts even where a flag replaces the value.
    const bool counts = option.adds_to_profile || !by_user_.contains(&option);
    if (apply_values(option, values->second, counts ? resolved_ : overridden) && option.owner)
      resolved_.choice.by_target[option.owner] = true;
  }

  void apply_from_user(const Option& option) {
    const auto values = by_user_.find(&option);
    if (values == by_user_.end()) return;
    note_input_files(option, values->second);
    if (apply_values(option, values->second, resolved_) && option.owner)
      resolved_.choice.given_options[option.name] = option.owner;
  }

  void require_consistency() const {
    if (resolved_.full_check && resolved_.skip_check)
      fail(ErrorKind::kUsage, "--full-check and --skip-check contradict each other. Leave one out");
    if (resolved_.fail_on_fallback && !resolved_.target)
      fail(ErrorKind::kUsage, "--fail-on-fallback is for --target. Add that, or leave it out");
    if (settings_.scope != kForRewrite || resolved_.verify) return;
    for (const auto& [option, values] : by_user_) {
      if (!option->needs_verify || values.texts.empty()) continue;
      if (option->name != "test-data")
        fail(ErrorKind::kUsage, "--{} is for --verify. Add that, or leave it out", option->name);
      if (!resolved_.choice.is_on(pass_named("float16")))
        fail(ErrorKind::kUsage, "--test-data is for --verify or --float16. Add one, or leave it out");
    }
  }

  /// After the profile's options, since its [passes] may turn off what those turned on.
  void adopt_passes(const Profile& profile) {
    PassChoice& choice = resolved_.choice;
    for (const Setting<bool>& setting : profile.passes)
      (setting.name == kOptimize ? choice.target_optimizes : choice.by_target[&pass_in_profile(setting)]) =
          setting.value;
    if (!choice.given_options.contains("max-outputs"))
      resolved_.request.pass_options.bindings = binding_limit(profile);
  }

  void prepare_float16() {
    // A function's types depend on its callers, so its nodes convert only once they stand in a graph.
    resolved_.choice.by_target.try_emplace(&pass_named("inline-functions"), true);
    auto& options = resolved_.request.pass_options.edit<Float16Options>();
    options.test_data = resolved_.verify_options.data;
    resolved_.verify_options.bridges_types = options.converts_interface;
  }

  void complete_request() {
    if (resolved_.choice.is_on(pass_named("float16"))) prepare_float16();
    RewriteRequest& request = resolved_.request;
    request.passes = resolved_.choice.passes();
    const auto is_on = [&](std::string_view name) { return resolved_.choice.is_on(pass_named(name)); };
    const bool is_for_cpu = !resolved_.target && !is_on("float16") && !is_on("clamp-masks");
    request.pass_options.edit<tune::Audience>().is_cpu = is_for_cpu;
    request.pass_options.turned_off = resolved_.choice.turned_off();
    request.pass_options.unmentioned = resolved_.choice.unmentioned();
    if (resolved_.full_check) request.check = CheckDepth::kFull;
    if (resolved_.skip_check) request.check = CheckDepth::kNone;
    if (resolved_.verify) request.verify = resolved_.verify_options;
    resolved_.warnings = resolved_.choice.warnings(request.pass_options);
    if (!is_for_cpu && is_on("tune") && resolved_.choice.toggled.contains(&pass_named("tune")))
      resolved_.warnings.emplace_back("--tune has no effect under a target, --float16 or --clamp-masks");
  }

  Settings& settings_;
  ResolvedSettings& resolved_;
  GivenOptions by_user_;  // With those of the config files.
  GivenOptions by_profile_;
  std::exception_ptr first_error_;
};

}  // namespace

const Option& Settings::set(std::string_view name, std::string text) {
  const auto [option, is_negated] = find_option(name, scope);
  if (!option) {
    fail(ErrorKind::kUsage, "there is no option '{}'. {}", name,
         advice_on_option(name, [&](const Option& each) { return (each.scopes & scope) != 0; }));
  }
  if (is_negated) text = fmt::to_string(!parse_truth(text));
  GivenValues& values = given[option];
  values.place = fmt::format("--{}", option->name);
  values.texts.push_back(std::move(text));
  return *option;
}

void resolve(Settings settings, ResolvedSettings& resolved) {
  const auto kept = std::make_shared<Settings>(std::move(settings));
  resolved.request.settings = kept;
  Resolver(*kept, resolved).run();
}

void check_value(const Option& option, const std::string& text) {
  if (option.names_input_file || option.depends_on_files) return;
  ResolvedSettings scratch;
  apply_values(option, {{text}, fmt::format("--{}", option.name)}, scratch);
}

}  // namespace onnx_rewrite
