// Removes what is unused, repeated or changes nothing.
//
// A rule looks back from the later of two nodes and reads past the earlier one, which goes when it has lost
// its last reader. So a run of any length shrinks in one sweep.
#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "analysis/operators/effects.h"
#include "ir/graph.h"
#include "passes/optimize/simplify/common_subexpressions.h"
#include "passes/optimize/simplify/rules.h"
#include "passes/optimize/simplify/unused.h"
#include "rewrite/builder.h"
#include "rewrite/pattern/text_rule.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {
namespace simplify_rules {
namespace {

/// Spares the rules the malformed nodes. None is for a Split into several parts.
Rule rule(const char* name, const char* summary, NodeRewrite* rewrite, std::vector<std::string> operators,
          int64_t first_opset = 0) {
  const auto checked = [rewrite](const Node& node, Context& context) {
    const bool has_one_result = node.outputs().size() == 1 || node.is("Dropout");
    return node.input(0) && node.output(0) && has_one_result ? rewrite(node, context) : kNotACandidate;
  };
  return {.name = name,
          .summary = summary,
          .rewrite = checked,
          .operators = std::move(operators),
          .first_opset = first_opset};
}

Outcome drop_unread(const Node& node, Context& /*context*/) {
  if (std::ranges::any_of(node.outputs(), is_read)) return kNotACandidate;
  if (!is_free_of_effects(node))
    return decline("unknown-operator", "nothing reads it, but it may do more than compute its outputs");
  return Builder(node).finish("was dropped, since nothing reads it");
}

Outcome drop_dropout(const Node& node, Context& /*context*/) {
  if (!is_inference_dropout(node)) return decline("training-mode", "it may drop elements at random");
  if (const Value* mask = node.output(1); is_read(mask))
    return decline("mask-is-read", "its mask '{}' is read", mask->name());
  return bypass(node, *node.input(0));
}

Outcome merge_common_subexpression(const Node& node, Context& context) {
  return context.memory<CommonSubexpressions>(context.shapes).merge(node);
}

/// Before opset 7, arithmetic broadcasts by rules of its own.
std::vector<Rule> rule_table() {
  return {
      rule("drop-dropout", "Drop a Dropout that is not in training mode", drop_dropout, {"Dropout"}),
      rule("resolve-cast-like", "Turn a CastLike of a known type into a Cast", resolve_cast_like,
           {"CastLike"}),
      rule("merge-casts", "Merge two Casts where the first loses nothing", merge_casts, {"Cast"}),
      rule("merge-clips", "Merge a run of Relu and Clip", merge_clips, {"Clip", "Relu"}, 6),
      rule("drop-neutral-operand", "Drop arithmetic with a neutral operand, such as x * 1",
           drop_neutral_operand, {"Add", "And", "Div", "Mul", "Or", "Sub"}, 7),
      rule("drop-expand-before-broadcast", "Drop an Expand whose reader broadcasts anyway",
           drop_expand_before_broadcast,
           {"Add", "And", "Div", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Mul", "Or",
            "Sub", "Where", "Xor"},
           7),
      rule("merge-transposes", "Merge two Transposes", merge_transposes, {"Transpose"}),
      rule("merge-axis-lists", "Merge Squeezes and Unsqueezes", merge_axis_lists, {"Squeeze", "Unsqueeze"}),
      rule("merge-reshapes", "Merge changes of shape into one Reshape", merge_reshapes,
           {"Flatten", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}, 5),
      rule("reshape-gather-index", "Move a Squeeze or an Unsqueeze into the index of a Gather",
           reshape_gather_index, {"Squeeze", "Unsqueeze"}),
      rule("drop-whole-gather", "Drop a Gather that takes everything in order", drop_whole_gather,
           {"Gather"}),
      rule("drop-whole-slice", "Drop a Slice that takes everything", drop_whole_slice, {"Slice"}),
      rule("merge-slices", "Merge two Slices", merge_slices, {"Slice"}),
      rule("drop-rejoined-split", "Drop a Concat that rejoins a Split", drop_rejoined_split, {"Concat"}),
      rule("drop-empty-parts", "Drop the empty inputs of a Concat", drop_empty_parts, {"Concat"}),
      rule("merge-concats", "Merge Concats along one axis", merge_concats, {"Concat"}),
      rule("merge-pad-into-conv", "Move a Pad of zeros into a Conv's pads", merge_pad_into_conv, {"Conv"}),
      rule("pick-from-constructed", "Read an element of a sequence where it is made", pick_from_constructed,
           {"SequenceAt"}),
      rule("concat-constructed", "Concatenate without building a sequence", concat_constructed,
           {"ConcatFromSequence"}),
      rule("split-without-sequence", "Split without building a sequence", split_without_sequence,
           {"SplitToSequence"}),
      {"merge-common-subexpressions", "Drop a node that repeats an earlier one", merge_common_subexpression},
      {"drop-unused-functions", "Drop the functions that nothing calls"},
      {"drop-unused-initializers", "Drop the initializers that nothing reads"},
      {"merge-equal-initializers", "Keep one of several equal initializers"}};
}

/// The text rules go first, since dropping a node beats merging it.
std::vector<Rule> text_rules_and_table(const PassOptions& /*options*/) {
  std::vector<Rule> rules = pattern::built_in_rules(Rule::Kind::kOptimize);
  std::ranges::move(rule_table(), std::back_inserter(rules));
  return rules;
}

/// What these remove is in the way of a Q/DQ unit, or is never part of one.
bool fires_beside_quantization(std::string_view rule) {
  constexpr std::array kRules{"drop-cast", "drop-dropout", "drop-identity", "drop-unread",
                              "merge-common-subexpressions"};
  return std::ranges::count(kRules, rule) > 0;
}

std::optional<Refusal> review(Patch& patch, Context& context) {
  std::optional<Refusal> refusal =
      fires_beside_quantization(patch.rule) ? std::nullopt : find_quantized_neighbour(patch);
  if (refusal) return refusal;
  patch.replaces_weights = true;
  context.memory<CommonSubexpressions>(context.shapes).expect(patch);
  return std::nullopt;
}

void remove_unused(Model& model, const PassOptions& options, PassReport& report) {
  const auto run = [&](std::string_view rule, void (*edit)(Model&, PassReport&)) {
    if (options.skipped_rules.contains(rule)) return;
    edit(model, report);
    report.credit(rule);
  };
  run("drop-unused-functions", remove_unused_functions);
  run("drop-unused-initializers", remove_unused_initializers);
  run("merge-equal-initializers", merge_equal_initializers);
}

}  // namespace
}  // namespace simplify_rules

Pass simplify_pass() {
  return {.name = "simplify",
          .summary = "Remove what is unused, repeated or changes nothing",
          .enabled_by = EnabledBy::kOptimize,
          .rules = {{"drop-unread", "Drop a node that nothing reads", simplify_rules::drop_unread}},
          .more_rules = simplify_rules::text_rules_and_table,
          .review = simplify_rules::review,
          .end_sweep = simplify_rules::remove_unused,
          .reveals_shapes = true};
}

}  // namespace onnx_rewrite
