#include "passes/fuse/rotary.h"

#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/walk.h"
#include "ir/elements.h"
#include "passes/fuse/idiom_forms.h"
#include "passes/fuse/speed_rule.h"

namespace onnx_rewrite::fuse {
namespace {

constexpr int64_t kRank = 4;  // Batch, heads, positions, and the features of a head.

bool joins_two_along_last_axis(const Node& concat, ShapeAnalysis& shapes) {
  const int64_t axis = concat.attribute_or<int64_t>("axis", 0).value_or(0);
  return concat.inputs().size() == 2 && (axis == -1 || axis + 1 == shapes.rank(*concat.output(0)));
}

/// The tensor of which `value` is the first or the second half along the last axis. Else null.
const Value* whole_of(const Value* value, int64_t which, ShapeAnalysis& shapes) {
  const Node* cut = value ? value->producer() : nullptr;
  if (!cut || !cut->is_one_of({"Slice", "Split"}) || !cut->input(0) || shapes.rank(*cut->input(0)) != kRank)
    return nullptr;
  const int64_t half = shapes.static_dim(*value, -1).value_or(0);
  if (half == 0 || shapes.static_dim(*cut->input(0), -1) != 2 * half) return nullptr;
  if (cut->is("Split"))
    return cut->outputs().size() == 2 && cut->output(which) == value ? cut->input(0) : nullptr;
  const std::optional<Cuts> cuts = read_cuts(*cut, shapes);
  if (!cuts || cuts->size() != 1) return nullptr;
  const Cut& along = cuts->begin()->second;
  return along.step == 1 && (along.start == which * half || along.start == (which - 2) * half) ? cut->input(0)
                                                                                               : nullptr;
}

const Value* rotated_source(const Value* value, ShapeAnalysis& shapes) {
  const Node* concat = owned_producer(value, "Concat");
  const Node* negation = concat ? owned_producer(concat->input(0), "Neg") : nullptr;
  if (!negation || !joins_two_along_last_axis(*concat, shapes)) return nullptr;
  const Value* x = whole_of(negation->input(0), 1, shapes);
  return x == whole_of(concat->input(1), 0, shapes) ? x : nullptr;
}

/// The operator takes one angle for a feature and its partner in the other half.
bool has_equal_halves(const Value& value, ShapeAnalysis& shapes) {
  if (const TensorPtr constant = constant_of(&value)) {
    const std::optional<std::vector<double>> numbers = read_numbers(*constant);
    const int64_t half = constant->dims.empty() ? 0 : constant->dims.back() / 2;
    if (!numbers || half == 0) return false;
    for (auto row = numbers->begin(); row != numbers->end(); row += 2 * half) {
      if (!std::equal(row, row + half, row + half)) return false;
    }
    return true;
  }
  const Node* node = value.producer();
  if (!node || !node->input(0)) return false;
  if (node->is("Concat")) return joins_two_along_last_axis(*node, shapes) && node->input(0) == node->input(1);
  const bool works_by_row =
      node->is_one_of({"Cast", "Cos", "Reshape", "Sin", "Unsqueeze"}) ||
      (node->is("Mul") && constant_number(node->input(1))) ||
      (node->is("Gather") && node->attribute_or<int64_t>("axis", 0) == 0 && shapes.rank(*node->input(0)) > 1);
  return works_by_row && shapes.same_dim(*node->input(0), -1, value, -1) &&
         has_equal_halves(*node->input(0), shapes);
}

bool is_table_for(const Value& x, const Value* table, ShapeAnalysis& shapes) {
  return table && shapes.rank(*table) == kRank && shapes.static_dim(*table, 1) == 1 &&
         (shapes.static_dim(*table, 0) == 1 || shapes.same_dim(*table, 0, x, 0)) &&
         shapes.same_dim(*table, 2, x, 2) && shapes.same_dim(*table, 3, x, 3) &&
         has_equal_halves(*table, shapes);
}

/// One row of angles for each sample and position.
Operand as_cache(lower::Replacement& to, const Value& x, const Value& table) {
  const Operand half = to.slice(to.squeeze(&table, {1}), 2, {0, to.length(x, -1) / 2});
  return to.shapes.same_dim(table, 0, x, 0) ? half
                                            : to.call("Expand", {half, to.sizes({to.extent(x, 0), 1, 1})});
}

}  // namespace

void rotary_to_operator(lower::Replacement& to) {
  constexpr int64_t kFirstOpset = 23;
  for (const size_t side : {0, 1}) {
    const Node* straight = owned_producer(to.node.input(side), "Mul");
    const Node* rotated = owned_producer(to.node.input(1 - side), "Mul");
    if (!straight || !rotated) return;
    const size_t place = producer_if(rotated->input(0), "Concat") ? 0 : 1;
    const Value* x = rotated_source(rotated->input(place), to.shapes);
    if (!x || std::ranges::count(straight->inputs(), x) != 1 ||
        to.shapes.element_type(*x) != ElementType::kFloat)
      continue;
    const Value* cos = other_operand(*straight, x);
    const Value* sin = rotated->input(1 - place);
    if (!is_table_for(*x, cos, to.shapes) || !is_table_for(*x, sin, to.shapes)) continue;
    if (to.opset() < kFirstOpset) refuse_until_opset(kFirstOpset, "rotary embeddings");
    to.give(to.call("RotaryEmbedding", {x, as_cache(to, *x, *cos), as_cache(to, *x, *sin)}));
    return;
  }
}

}  // namespace onnx_rewrite::fuse
