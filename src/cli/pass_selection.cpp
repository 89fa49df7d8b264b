#include "cli/pass_selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/log.h"
#include "cli/quantization_values.h"
#include "cli/values.h"
#include "fail.h"
#include "passes/pipeline.h"
#include "target/advice.h"

namespace onnx_rewrite::cli {
namespace {

std::string_view enabled_by_note(const Pass& pass) {
  if (pass.enabled_by == EnabledBy::kDefault) return "; on by default";
  return pass.enabled_by == EnabledBy::kOptimize ? "; on with -O" : "";
}

/// An option of a pass, as the flag `--NAME` and as a key of a profile's [options].
struct PassOption {
  std::string_view pass;
  std::string_view name;
  std::string_view placeholder;
  void (*set)(PassOptions&, const std::string& text);
  std::string_view help;
};

constexpr auto kPassOptions = std::to_array<PassOption>({
    {"remove-qdq", "qdq-types", "LIST",
     [](PassOptions& options, const std::string& text) { options.qdq_types = parse_storage_types(text); },
     "The quantized types whose pairs go, or all (default int16,uint16)"},
    {"remove-qdq", "qdq-clip", "MODE",
     [](PassOptions& options, const std::string& text) { options.qdq_clip = parse_qdq_clip(text); },
     "Which pairs leave a Clip. auto (default): those that act as a Relu; inputs: those on graph inputs "
     "too; all; none"},
    {"dequantize-weights", "weight-types", "LIST",
     [](PassOptions& options, const std::string& text) { options.weight_types = parse_storage_types(text); },
     "The quantized types whose weights become floats (default all)"},
    {"fold-constants", "fold-limit", "BYTES",
     [](PassOptions& options, const std::string& text) { options.fold_limit = parse_size(text); },
     "The most that one fold may add to the model (default 1MiB)"},
    {"narrow-int64", "assume-range", "NAME:MIN,MAX",
     [](PassOptions& options, const std::string& text) {
       options.assumed_ranges.push_back(parse_assumed_range(text));
     },
     "Declare the values that an integer input takes; repeatable"},
    {"split-tree", "max-outputs", "N",
     [](PassOptions& options, const std::string& text) { options.max_outputs = parse_integer(text, 2); },
     "The most outputs that a Split may have (default 6)"},
    {"input-tree", "max-inputs", "N",
     [](PassOptions& options, const std::string& text) { options.max_inputs = parse_integer(text, 2); },
     "The most inputs of a Concat, Max, Min or Sum (default 6)"},
});

/// What a profile calls -O among its passes.
constexpr std::string_view kOptimize = "optimize";

const PassOption& option_of(const Setting<std::string>& setting) {
  for (const PassOption& option : kPassOptions) {
    if (option.name == setting.name) return option;
  }
  std::vector<std::string_view> names;
  std::ranges::transform(kPassOptions, std::back_inserter(names), &PassOption::name);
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

void apply_setting(const Setting<std::string>& setting, const PassOption& option, PassOptions& options) {
  try {
    option.set(options, setting.value);
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}: {}", setting.place, setting.name, error.what());
  }
}

}  // namespace

void PassSelection::declare_options(Parser& parser) {
  parser.start_group("Passes, in the order in which they run");
  for (const Pass& pass : all_passes()) {
    parser.toggle(
        std::string(pass.name), [this, &pass](bool on) { toggled_[&pass] = on; },
        fmt::format("{} ({}{})", pass.summary, fidelity_name(pass.fidelity), enabled_by_note(pass)));
  }
  parser.flag("-O,--optimize", optimize_, "Add the passes that make a model smaller and faster");
  parser.option(
      "--only", "A,B", [this](const std::string& names) { add_to_only(names); }, "Run just these passes");

  parser.start_group("Options of passes, which turn their pass on");
  for (const PassOption& option : kPassOptions) {
    const auto handle = [this, &option](const std::string& text) {
      option.set(options_, text);
      given_option_[find_pass(option.pass)] = option.name;
      given_names_.insert(option.name);
    };
    parser.option(fmt::format("--{}", option.name), std::string(option.placeholder), handle,
                  std::string(option.help));
  }
  parser.flag("--narrow-io", options_.narrow_io, "Make int64 inputs and outputs int32 too, where they fit");
}

void PassSelection::adopt(const Profile& target) {
  PassOptions overridden;
  for (const Setting<std::string>& setting : target.options) {
    const PassOption& option = option_of(setting);
    apply_setting(setting, option, given_names_.contains(option.name) ? overridden : options_);
    by_target_[find_pass(option.pass)] = true;
  }
  for (const Setting<bool>& setting : target.passes) {
    if (setting.name == kOptimize) {
      target_optimizes_ = setting.value;
    } else {
      by_target_[&pass_of(setting)] = setting.value;
    }
  }
  if (!given_names_.contains("max-outputs")) options_.bindings = binding_limit(target);
}

void PassSelection::add_to_only(const std::string& names) {
  if (!only_) only_.emplace();
  for (const std::string_view name : parse_list(names)) only_->insert(&pass_named(name));
}

std::optional<bool> PassSelection::choice_of_flags(const Pass& pass) const {
  if (const auto toggle = toggled_.find(&pass); toggle != toggled_.end()) return toggle->second;
  if (only_) return only_->contains(&pass);
  if (optimize_ && pass.enabled_by == EnabledBy::kOptimize) return true;
  if (options_.narrow_io && pass.name == "narrow-int64") return true;
  return given_option_.contains(&pass) ? std::optional(true) : std::nullopt;
}

bool PassSelection::is_on(const Pass& pass) const {
  if (const std::optional<bool> choice = choice_of_flags(pass)) return *choice;
  if (const auto choice = by_target_.find(&pass); choice != by_target_.end()) return choice->second;
  return pass.enabled_by == EnabledBy::kDefault ||
         (target_optimizes_ && pass.enabled_by == EnabledBy::kOptimize);
}

std::vector<std::string_view> PassSelection::lossy_by_target() const {
  std::vector<std::string_view> names;
  for (const Pass& pass : all_passes()) {
    if (pass.fidelity == Fidelity::kLossy && is_on(pass) && !choice_of_flags(pass))
      names.push_back(pass.name);
  }
  return names;
}

std::vector<const Pass*> PassSelection::passes() const {
  std::vector<const Pass*> chosen;
  for (const Pass& pass : all_passes()) {
    if (is_on(pass)) {
      chosen.push_back(&pass);
    } else if (const auto option = given_option_.find(&pass); option != given_option_.end()) {
      log_warning(fmt::format("--{} has no effect, since {} is turned off", option->second, pass.name));
    }
  }
  if (options_.narrow_io && !is_on(*find_pass("narrow-int64")))
    log_warning("--narrow-io has no effect, since narrow-int64 is turned off");
  if (options_.qdq_clip == QdqClip::kNone && is_on(*find_pass("remove-qdq"))) {
    log_warning(
        "--qdq-clip none also drops saturation that stands in for a Relu or a Clip. Each such pair is "
        "reported as saturation-dropped");
  }
  return chosen;
}

PassOptions PassSelection::options() const {
  PassOptions options = options_;
  for (const Pass& pass : all_passes()) {
    if (!choice_of_flags(pass) && !by_target_.contains(&pass) && !is_on(pass))
      options.unmentioned.push_back(&pass);
  }
  return options;
}

}  // namespace onnx_rewrite::cli
