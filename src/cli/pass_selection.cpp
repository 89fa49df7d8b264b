#include "cli/pass_selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/quantization_values.h"
#include "cli/values.h"
#include "fail.h"
#include "passes/pipeline.h"
#include "target/advice.h"

namespace onnx_rewrite::cli {
namespace {

std::string_view enabled_by_note(const Pass& pass) {
  if (pass.enabled_by == EnabledBy::kDefault) return "; on by default";
  if (pass.enabled_by == EnabledBy::kTarget) return "; on with --target";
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
    {"remove-qdq", "qdq-types", kListPlaceholder,
     [](PassOptions& options, const std::string& text) { options.qdq_types = parse_storage_types(text); },
     "The quantized types whose pairs go, or all (default int16,uint16)"},
    {"remove-qdq", "qdq-clip", "auto|inputs|safe|all|none",
     [](PassOptions& options, const std::string& text) { options.qdq_clip = parse_qdq_clip(text); },
     "Which pairs leave a Clip. auto (default): those that act as a Relu or a Clip; inputs: those on graph "
     "inputs "
     "too; safe (default with a target): those whose data may leave their range; all; none"},
    {"dequantize-weights", "weight-types", kListPlaceholder,
     [](PassOptions& options, const std::string& text) { options.weight_types = parse_storage_types(text); },
     "The quantized types whose weights become floats (default all)"},
    {"fold-constants", "fold-limit", "BYTES",
     [](PassOptions& options, const std::string& text) { options.fold_limit = parse_size(text); },
     "The most that all folds together may add to the model (default 1MiB)"},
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
        std::string(pass.name), [this, &pass](bool on) { choice_.toggled[&pass] = on; },
        fmt::format("{} ({}{})", pass.summary, fidelity_name(pass.fidelity), enabled_by_note(pass)));
  }
  parser.flag("-O,--optimize", choice_.optimize, "Add the passes that make a model smaller and faster");
  parser.option(
      "--only", "A,B", [this](const std::string& names) { add_to_only(names); }, "Run just these passes");

  parser.start_group("Options of passes, which turn their pass on");
  for (const PassOption& option : kPassOptions) {
    const auto handle = [this, &option](const std::string& text) {
      option.set(options_, text);
      choice_.given_options[option.name] = find_pass(option.pass);
    };
    parser.option(fmt::format("--{}", option.name), std::string(option.placeholder), handle,
                  std::string(option.help));
  }
  parser.flag("--narrow-io", options_.narrow_io, "Make int64 inputs and outputs int32 too, where they fit");
}

void PassSelection::adopt(const Profile& target) {
  options_.target = &target;
  choice_.has_target = true;
  if (!choice_.given_options.contains("qdq-clip")) options_.qdq_clip = QdqClip::kSafe;
  PassOptions overridden;
  for (const Setting<std::string>& setting : target.options) {
    const PassOption& option = option_of(setting);
    apply_setting(setting, option, choice_.given_options.contains(option.name) ? overridden : options_);
    choice_.by_target[find_pass(option.pass)] = true;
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
  if (options_.qdq_clip == QdqClip::kNone && choice().is_on(*find_pass("remove-qdq"))) {
    sentences.emplace_back(
        "--qdq-clip none also drops saturation that stands in for a Relu or a Clip. Each such pair is "
        "reported as saturation-dropped");
  }
  return sentences;
}

}  // namespace onnx_rewrite::cli
