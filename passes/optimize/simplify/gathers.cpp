// Gathers that take everything, and those whose one index can have the shape that is wanted.
//
//   y = Unsqueeze(Gather(x, 2), [0])   =>   y = Gather(x, [2])
#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/operators/axes.h"
#include "analysis/shapes/shapes.h"
#include "passes/optimize/simplify/rules.h"
#include "rewrite/builder.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite::simplify_rules {
namespace {

std::optional<int64_t> gathered_axis(const Node& gather, ShapeAnalysis& shapes) {
  const std::optional<int64_t> axis = gather.attribute_or<int64_t>("axis", 0);
  return axis ? axis_from_front(*axis, *gather.input(0), shapes) : std::nullopt;
}

}  // namespace

Outcome drop_whole_gather(const Node& node, Context& context) {
  const TensorPtr tensor = constant_of(node.input(1));
  if (!tensor || tensor->dims.size() != 1 ||
      !have_same_shape(*node.input(0), *node.output(0), context.shapes))
    return kNotACandidate;
  const auto indices = constant_integers(node.input(1));
  const auto is_in_place = [next = int64_t{0}](int64_t index) mutable { return index == next++; };
  if (!indices || !std::ranges::all_of(*indices, is_in_place)) return kNotACandidate;
  return bypass(node, *node.input(0));
}

Outcome reshape_gather_index(const Node& node, Context& context) {
  const Node* gather = producer_if(node.input(0), "Gather");
  const TensorPtr index = gather ? constant_of(gather->input(1)) : nullptr;
  const bool adds = node.is("Unsqueeze");
  if (!index || !index->bytes || index->dims != (adds ? Dims{} : Dims{1})) return kNotACandidate;
  const auto axes = constant_axes(node);
  if (!has_one_reader(*node.input(0)) || !axes || axes->size() != 1) return kNotACandidate;
  // Either axis counts in a value of the rank of the Gather's data.
  const std::optional<int64_t> axis = gathered_axis(*gather, context.shapes);
  if (!axis || axis != axis_from_front(axes->front(), *gather->input(0), context.shapes))
    return kNotACandidate;
  if (auto refusal = find_broken_idiom(node, context.idioms)) return *refusal;
  Builder builder(node);
  const Operand reshaped =
      builder.constant(make_tensor(index->type, adds ? Dims{1} : Dims{}, index->bytes->read_all()), "index");
  return replace_with(
      builder, {.op = "Gather", .inputs = {gather->input(0), reshaped}, .attributes = gather->attributes()},
      merged_with(*gather));
}

}  // namespace onnx_rewrite::simplify_rules
