#include "rewrite/runtime_repairs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "interface/value_info.h"
#include "rewrite/applier.h"
#include "rewrite/builder.h"
#include "rewrite/obstacles.h"

namespace onnx_rewrite {
namespace {

std::multiset<Conversion> losses_of(std::span<const MisledCast> misled) {
  std::multiset<Conversion> losses;
  for (const MisledCast& cast : misled) losses.insert(cast.losses.begin(), cast.losses.end());
  return losses;
}

/// Abs keeps zero apart from the rest, and no optimizer removes it.
std::optional<Patch> put_abs_before(const MisledCast& misled) {
  const ElementType type = misled.read_type;
  const bool has_kernel = (is_integer(type) && bit_width(type) >= 8) || type == ElementType::kFloat ||
                          type == ElementType::kDouble || type == ElementType::kFloat16;
  if (!has_kernel) return std::nullopt;
  Builder builder(*misled.node);
  NewNode cast = builder.clone_and_replace(*misled.node);
  cast.inputs.front() = builder.call("Abs", {misled.node->input(0)});
  builder.add(std::move(cast));
  Patch patch = builder.finish("reads an Abs");
  return find_obstacle(patch) ? std::nullopt : std::optional(std::move(patch));
}

std::string warning_of_skipped_casts(std::span<const std::string_view> labels) {
  constexpr size_t kMostNamed = 4;
  return fmt::format(
      "ONNX Runtime may skip the Cast before the Cast to bool '{}', and take 0.5 for true by way of an "
      "integer. Export a comparison with 0 in its place, or check the result with --verify",
      fmt::join(labels.first(std::min(labels.size(), kMostNamed)), "', '"));
}

/// The optimizer turns a Gather along a Range into a Slice, and drops the Range even if it is an output. The
/// model still loads through the C interface, so no trial shows it.
size_t count_gathered_output_ranges(const Model& model) {
  const auto is_gather = [](const Use& use) { return use.node && use.node->is("Gather") && use.index == 1; };
  return std::ranges::count_if(model.graph().outputs(), [&](const Declaration& output) {
    const Node* source = output.value->producer();
    return source && source->is("Range") && std::ranges::any_of(output.value->uses(), is_gather);
  });
}

/// A function can state no shapes.
void warn_of_slice_in_function(const Model& model, std::vector<std::string>& warnings) {
  const Node* slice = nullptr;
  for_each_graph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (graph.function() && is_misinferred_slice(node)) slice = &node;
    }
  });
  if (!slice) return;
  warnings.push_back(fmt::format(
      "ONNX Runtime may throw at the Slice '{}', whose shape it misjudges in a function of opset 10. "
      "Add --inline-functions",
      slice->label()));
}

}  // namespace

RuntimeRepairs::RuntimeRepairs(const Model& model, AssumedRanges declared) : declared_(std::move(declared)) {
  const std::vector<MisledCast> misled = find_misled_casts(model, declared_);
  losses_before_ = losses_of(misled);
  gathered_ranges_before_ = count_gathered_output_ranges(model);
  was_miscomputed_ = std::ranges::any_of(misled, &MisledCast::is_direct);
}

std::vector<std::string> RuntimeRepairs::apply(Model& model, bool states_every_value) const {
  std::vector<std::string> warnings;
  PassReport unreported;
  if (part_casts(model, warnings) && states_every_value)
    update_value_info(model, ValueInfoScope::kEveryValue, unreported);
  state_misinferred_slices(model);
  warn_of_slice_in_function(model, warnings);
  if (count_gathered_output_ranges(model) > gathered_ranges_before_) {
    warnings.emplace_back(
        "ONNX Runtime's optimizer fails on the result if it drops a Range that is now both an output and a "
        "Gather's indices. Pass --no-simplify, or load it with the optimizer off");
  }
  return warnings;
}

/// Where the runtime already skips a Cast of the input, it goes on doing so, unless the passes have added to
/// that.
bool RuntimeRepairs::part_casts(Model& model, std::vector<std::string>& warnings) const {
  const std::vector<MisledCast> misled = find_misled_casts(model, declared_);
  if (was_miscomputed_ && std::ranges::includes(losses_before_, losses_of(misled))) return false;
  if (was_miscomputed_) {
    warnings.emplace_back(
        "ONNX Runtime skips a Cast before a Cast to bool in the input, against the ONNX specification. The "
        "result follows the specification, so the two may differ there");
  }
  Applier applier(model);
  std::vector<std::string_view> left;
  for (const MisledCast& cast : misled) {
    if (const std::optional<Patch> patch = put_abs_before(cast)) {
      applier.apply(*patch);
    } else {
      left.push_back(cast.node->label());
    }
  }
  if (!left.empty()) warnings.push_back(warning_of_skipped_casts(left));
  return left.size() < misled.size();
}

}  // namespace onnx_rewrite
