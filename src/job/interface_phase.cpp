#include "job/interface_phase.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "analysis/constants/constants.h"
#include "interface/edits.h"
#include "io/text_view.h"
#include "passes/pipeline.h"
#include "stopwatch.h"

namespace onnx_rewrite {
namespace {

bool is_turned_off(const Pass& pass, const PassOptions& options) {
  return std::ranges::count(options.turned_off, &pass) > 0 || options.skipped_rules.contains(pass.name);
}

/// After a swap, a name means what it means in the result.
void update_name(std::string& name, const std::map<std::string, std::string>& new_names) {
  if (new_names.contains(name) && std::ranges::count(std::views::values(new_names), name) == 0)
    name = new_names.at(name);
}

void update_names(RewriteRequest& request, const InterfaceMap& map) {
  for (auto& [name, dims] : request.pins.input_shapes) update_name(name, map.new_names);
  for (auto& [name, size] : request.pins.symbols) update_name(name, map.new_dimension_names);
  for (AssumedRange& range : request.pass_options.assumed_ranges) update_name(range.input, map.new_names);
  if (!request.verify) return;
  for (const auto& [given, dims] : std::exchange(request.verify->shapes, {})) {
    std::string name = given;
    update_name(name, map.new_names);
    request.verify->shapes[name] = dims;
  }
}

/// A function's body holds sizes for all of its calls, so an axis cannot be followed through it.
void inline_for_resizing(std::unique_ptr<Model>& model, InterfacePhase& phase) {
  PassReport inlining{.pass = &pass_named("inline-functions")};
  const PassOptions& options = phase.request.pass_options;
  if (model->functions().empty() || is_turned_off(*inlining.pass, options)) return;
  inlining.pass->rewrite_model(model, options, inlining);
  if (!inlining.applied.empty())
    note_edit(phase.report, "graph", "main", "has its functions inlined, so that their sizes can follow");
}

void suggest_freezing(const Model& result, PipelineReport& pipeline) {
  int64_t blocked = 0;
  for (const PassReport& pass : pipeline.passes)
    blocked += std::ranges::count(pass.declined, "overridable", &Remark::code);
  const auto is_default = [](const Declaration& input) { return is_overridable(*input.value); };
  if (blocked == 0 || std::ranges::none_of(result.graph().inputs(), is_default)) return;
  pipeline.suggestions.insert(
      pipeline.suggestions.begin(),
      fmt::format("weights that are listed as inputs block {} {}; --freeze-defaults makes them constants",
                  blocked, blocked == 1 ? "fold" : "folds"));
}

}  // namespace

InterfacePhase edit_named_values(std::unique_ptr<Model>& model, const RewriteRequest& request) {
  InterfacePhase phase{.request = request, .report = {.pass = &pass_named(kEditInterface)}};
  if (is_turned_off(*phase.report.pass, request.pass_options)) return phase;
  phase.map = apply_edits(model, request.pass_options.get<InterfaceEdits>(), phase.report);
  update_names(phase.request, phase.map);
  return phase;
}

InterfacePhase edit_interface(std::unique_ptr<Model>& model, const RewriteRequest& request) {
  Stopwatch stopwatch;
  InterfacePhase phase = edit_named_values(model, request);
  if (changes_fixed_sizes(*model, phase.request.pins)) {
    inline_for_resizing(model, phase);
    change_fixed_sizes(*model, phase.request.pins, phase.map, phase.report);
  }
  phase.report.credit(kEditInterface);
  phase.report.seconds = stopwatch.lap();
  return phase;
}

void add_resized_inputs(const Model& model, const InterfaceMap& map, std::vector<PinnedInput>& pinned) {
  std::set<std::string, std::less<>> resized;
  for (const auto& [name, axis] : map.extents) resized.insert(name);
  for (const BatchChange& batch : map.batches) {
    for (const auto& [name, layout] : batch.inputs) resized.insert(name);
  }
  for (const PinnedInput& input : pinned) resized.erase(input.name);
  for (const Declaration& input : model.graph().inputs()) {
    if (resized.contains(input.value->name()))
      pinned.push_back({std::string(input.value->name()), type_text(input)});
  }
}

void report_interface(const PassReport& edits, const Model& result, PipelineReport& pipeline) {
  const auto own = std::ranges::find(pipeline.passes, edits.pass, &PassReport::pass);
  if (own != pipeline.passes.end()) {
    *own = edits;
  } else if (!edits.applied.empty()) {
    pipeline.passes.insert(pipeline.passes.begin(), edits);
  }
  suggest_freezing(result, pipeline);
}

}  // namespace onnx_rewrite
