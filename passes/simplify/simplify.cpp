// Removes what is unused, repeated or changes nothing. The table gives each operator its rules.
//
// A rule looks back from the later of two nodes and reads past the earlier one, which goes when it has lost
// its last reader. So a run of any length shrinks in one sweep.
#include <algorithm>
#include <map>
#include <utility>

#include "analysis/effects.h"
#include "ir/graph.h"
#include "passes/simplify/quantized.h"
#include "passes/simplify/repeats.h"
#include "passes/simplify/rules.h"
#include "rewrite/builder.h"
#include "rewrite/fragile_values.h"
#include "rewrite/unused.h"

namespace onnx_rewrite {
namespace simplify_rules {
namespace {

struct Rule {
  NodeRewrite* rewrite;
  std::vector<std::string_view> operators;
  int64_t first_opset = 1;
  bool fires_beside_quantization = false;  ///< Its node is in the way of a Q/DQ unit, and never part of one.
};

/// The first rule that fires wins. Before opset 7, arithmetic broadcasts by rules of its own.
const std::vector<Rule>& rule_table() {
  static const std::vector<Rule> table{
      {drop_identity, {"Identity"}, 1, true},
      {drop_dropout, {"Dropout"}, 1, true},
      {drop_cast, {"Cast", "CastLike"}, 1, true},
      {resolve_cast_like, {"CastLike"}},
      {merge_casts, {"Cast"}},
      {drop_if_alone, {"Concat", "Max", "Min", "Split", "Sum"}},
      {drop_if_shape_is_kept, {"Expand", "Flatten", "Reshape", "Squeeze", "Tile"}},
      {drop_repeated_unary, {"Abs", "Ceil", "Floor", "Neg", "Not", "Relu", "Round"}},
      {merge_clips, {"Clip", "Relu"}, 6},
      {drop_neutral_operand, {"Add", "And", "Div", "Mul", "Or", "Sub"}, 7},
      {drop_expand_before_broadcast,
       {"Add", "And", "Div", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Mul", "Or", "Sub",
        "Where", "Xor"},
       7},
      {swap_negated_where, {"Where"}},
      {merge_transposes, {"Transpose"}},
      {merge_axis_lists, {"Squeeze", "Unsqueeze"}},
      {merge_reshapes, {"Flatten", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}, 5},
      {reshape_gather_index, {"Squeeze", "Unsqueeze"}},
      {drop_whole_gather, {"Gather"}},
      {drop_whole_slice, {"Slice"}},
      {merge_slices, {"Slice"}},
      {drop_rejoined_split, {"Concat"}},
      {drop_empty_parts, {"Concat"}},
      {merge_concats, {"Concat"}},
      {drop_empty_pad, {"Pad"}},
      {merge_pad_into_conv, {"Conv"}},
      {pick_from_constructed, {"SequenceAt"}},
      {concat_constructed, {"ConcatFromSequence"}},
      {split_without_sequence, {"SplitToSequence"}},
  };
  return table;
}

std::span<const Rule* const> rules_for(const Node& node) {
  static const auto by_operator = [] {
    std::map<std::string_view, std::vector<const Rule*>> index;
    for (const Rule& rule : rule_table()) {
      for (const std::string_view op : rule.operators) index[op].push_back(&rule);
    }
    return index;
  }();
  const auto found = by_operator.find(node.op().name);
  if (found == by_operator.end() || !node.is_standard() || !node.input(0) || !node.output(0)) return {};
  // No rule is for a Split into several parts, and on the other operators a second output is a fault.
  if (node.outputs().size() > 1 && !node.is("Dropout")) return {};
  return found->second;
}

Outcome drop_unread(const Node& node) {
  if (!is_free_of_effects(node))
    return decline("unknown-operator", "nothing reads it, but it may do more than compute its outputs");
  return Builder(node).finish("was dropped, since nothing reads it");
}

Outcome apply_rules(const Node& node, Context& context) {
  Outcome first_refusal = kNotACandidate;
  for (const Rule* rule : rules_for(node)) {
    if (node.graph().opset() < rule->first_opset) continue;
    Outcome outcome = rule->rewrite(node, context);
    if (const auto* patch = std::get_if<Patch>(&outcome)) {
      std::optional<Refusal> refusal =
          rule->fires_beside_quantization ? std::nullopt : find_quantized_neighbour(*patch);
      if (!refusal) return outcome;
      outcome = *std::move(refusal);
    }
    if (std::holds_alternative<NotACandidate>(first_refusal)) first_refusal = std::move(outcome);
  }
  return first_refusal;
}

/// What lasts for one sweep.
struct Sweep {
  explicit Sweep(ShapeAnalysis& shapes) : repeats(shapes), fragile(shapes) {}

  Repeats repeats;
  FragileValues fragile;
};

/// A patch may keep every value, and still leave a model that a runtime refuses or gets wrong.
std::optional<Refusal> find_runtime_trouble(const Patch& patch, FragileValues& fragile) {
  if (std::optional<Refusal> refusal = find_faulty_propagation(patch)) return refusal;
  if (patch.nodes.empty() && patch.redirects.empty()) return std::nullopt;
  return fragile.danger_in(*patch.subject);  // Even an Identity hides a constant from shape inference.
}

Outcome simplify_node(const Node& node, Context& context, Repeats& repeats) {
  if (std::ranges::none_of(node.outputs(), is_read)) return drop_unread(node);
  Outcome by_rule = apply_rules(node, context);
  if (std::holds_alternative<Patch>(by_rule)) return by_rule;
  Outcome as_repeat = repeats.merge(node);
  return std::holds_alternative<NotACandidate>(as_repeat) ? std::move(by_rule) : std::move(as_repeat);
}

}  // namespace
}  // namespace simplify_rules

Outcome simplify(const Node& node, Context& context) {
  auto& [repeats, fragile] = context.memory<simplify_rules::Sweep>(context.shapes);
  Outcome outcome = simplify_rules::simplify_node(node, context, repeats);
  if (auto* patch = std::get_if<Patch>(&outcome)) {
    if (std::optional<Refusal> refusal = simplify_rules::find_runtime_trouble(*patch, fragile))
      return *std::move(refusal);
    patch->replaces_weights = true;
    repeats.expect(*patch);
  }
  return outcome;
}

void remove_unused(Model& model, PassReport& report) {
  remove_unused_functions(model, report);
  remove_unused_initializers(model, report);
  merge_equal_initializers(model, report);
}

}  // namespace onnx_rewrite
