#include "cli/pass_selection.h"

#include <fmt/ranges.h>

#include <ranges>
#include <utility>

#include "cli/log.h"
#include "cli/quantization_values.h"
#include "cli/values.h"
#include "fail.h"
#include "passes/pipeline.h"

namespace onnx_rewrite::cli {
namespace {

std::string_view enabled_by_note(const Pass& pass) {
  if (pass.enabled_by == EnabledBy::kDefault) return "; on by default";
  return pass.enabled_by == EnabledBy::kOptimize ? "; on with -O" : "";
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
  declare_pass_option(
      parser, "remove-qdq", "--qdq-types", "LIST",
      [this](const std::string& text) { options_.qdq_types = parse_storage_types(text); },
      "The quantized types whose pairs go, or all (default int16,uint16)");
  declare_pass_option(
      parser, "remove-qdq", "--qdq-clip", "MODE",
      [this](const std::string& text) { options_.qdq_clip = parse_qdq_clip(text); },
      "Which pairs leave a Clip. auto (default): those that act as a Relu; inputs: those on graph inputs "
      "too; "
      "all; none");
  declare_pass_option(
      parser, "dequantize-weights", "--weight-types", "LIST",
      [this](const std::string& text) { options_.weight_types = parse_storage_types(text); },
      "The quantized types whose weights become floats (default all)");
  declare_pass_option(
      parser, "fold-constants", "--fold-limit", "BYTES",
      [this](const std::string& text) { options_.fold_limit = parse_size(text); },
      "The most that one fold may add to the model (default 1MiB)");
  declare_pass_option(
      parser, "narrow-int64", "--assume-range", "NAME:MIN,MAX",
      [this](const std::string& text) { options_.assumed_ranges.push_back(parse_assumed_range(text)); },
      "Declare the values that an integer input takes; repeatable");
  parser.flag("--narrow-io", options_.narrow_io, "Make int64 inputs and outputs int32 too, where they fit");
  declare_pass_option(
      parser, "split-tree", "--max-outputs", "N",
      [this](const std::string& text) { options_.max_outputs = parse_integer(text, 2); },
      fmt::format("The most outputs that a Split may have (default {})", options_.max_outputs));
  declare_pass_option(
      parser, "input-tree", "--max-inputs", "N",
      [this](const std::string& text) { options_.max_inputs = parse_integer(text, 2); },
      fmt::format("The most inputs of a Concat, Max, Min or Sum (default {})", options_.max_inputs));
}

void PassSelection::declare_pass_option(Parser& parser, std::string_view pass, const std::string& name,
                                        const std::string& placeholder, Parser::Handler handler,
                                        const std::string& help) {
  const auto handle = [this, pass, name, handler = std::move(handler)](const std::string& text) {
    handler(text);
    given_option_[find_pass(pass)] = name;
  };
  parser.option(name, placeholder, handle, help);
}

void PassSelection::add_to_only(const std::string& names) {
  if (!only_) only_.emplace();
  for (const std::string_view name : parse_list(names)) {
    const Pass* pass = find_pass(name);
    if (!pass) {
      fail(ErrorKind::kUsage, "there is no pass '{}'. The passes are {}", name,
           fmt::join(all_passes() | std::views::transform(&Pass::name), ", "));
    }
    only_->insert(pass);
  }
}

bool PassSelection::is_on(const Pass& pass) const {
  if (const auto toggle = toggled_.find(&pass); toggle != toggled_.end()) return toggle->second;
  if (only_) return only_->contains(&pass);
  if (optimize_ && pass.enabled_by == EnabledBy::kOptimize) return true;
  if (options_.narrow_io && pass.name == "narrow-int64") return true;
  return pass.enabled_by == EnabledBy::kDefault || given_option_.contains(&pass);
}

std::vector<const Pass*> PassSelection::passes() const {
  std::vector<const Pass*> chosen;
  for (const Pass& pass : all_passes()) {
    if (is_on(pass)) {
      chosen.push_back(&pass);
    } else if (const auto option = given_option_.find(&pass); option != given_option_.end()) {
      log_warning(fmt::format("{} has no effect, since {} is turned off", option->second, pass.name));
    }
  }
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
    if (!only_ && !toggled_.contains(&pass) && !is_on(pass)) options.unmentioned.push_back(&pass);
  }
  return options;
}

}  // namespace onnx_rewrite::cli
