#include "passes/convert/float16/kept_nodes.h"

#include <algorithm>
#include <unordered_set>
#include <utility>
#include <vector>

#include "analysis/operators/effects.h"
#include "analysis/operators/schemas.h"
#include "passes/convert/float16/hazards.h"
#include "passes/convert/float16/keep_list.h"
#include "passes/convert/float16/measured.h"
#include "passes/convert/float16/operators.h"
#include "passes/retype/site.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::float16 {
namespace {

/// It could be neither scanned nor converted as it is stored.
bool is_sparse(const Value* value) {
  return value &&
         (value->sparse_initializer() || (value->producer() && value->producer()->attribute("sparse_value")));
}

std::optional<Refusal> find_unsupported(const Node& node) {
  constexpr int64_t kFirstOpset = 7;
  constexpr int64_t kFirstFloat16Scale = 19;
  constexpr int64_t kFirstFloat16CumSum = 14;
  const int64_t opset = node.graph().opset();
  if (node.op().function)
    return decline("function-call",
                   "a function keeps the types of its operands, and this one was not inlined");
  if (!node.subgraphs().empty())
    return decline("control-flow", "values enter and leave its subgraphs in the types that they had");
  if (may_be_random(node) && !is_inference_dropout(node))
    return decline("random", "it draws its numbers in float, so that a seed gives the same ones");
  if (opset < kFirstOpset)
    return decline("no-kernel", "ONNX Runtime takes opset {} and later. Add --opset", kFirstOpset);
  if (node.is("DequantizeLinear") && (opset < kFirstFloat16Scale || node.attribute("output_dtype")))
    return decline(kSchemaCode, "its result is float at opset {}, or by its 'output_dtype'", opset);
  if (node.is("CumSum") && opset < kFirstFloat16CumSum)
    return decline(kSchemaCode, "CumSum cannot be float16 at opset {}", opset);
  if (std::ranges::any_of(node.inputs(), is_sparse))
    return decline("stored-value", "it reads a sparse weight");
  return std::nullopt;
}

bool rejects_only_float16(const Limit<TypeSet>& types) {
  return types && types->value.contains(ElementType::kFloat) && !types->value.contains(ElementType::kFloat16);
}

std::optional<Refusal> find_target_objection(const Node& node, const Profile& target) {
  static const OperatorFacts no_facts;
  const OperatorFacts* known = facts_on(target, node.op().qualified_name());
  const OperatorFacts& facts = known ? *known : no_facts;
  const auto is_gap = [&](const Unloadable& gap) {
    return node.graph().opset() >= gap.min_opset && gap.types.contains(ElementType::kFloat16);
  };
  const bool objects =
      rejects_only_float16(facts.types ? facts.types : target.limits.types) ||
      rejects_only_float16(facts.output_types) ||
      std::ranges::any_of(facts.input_types,
                          [](const auto& entry) { return rejects_only_float16(entry.second); }) ||
      std::ranges::any_of(facts.unloadable, is_gap);
  if (!objects) return std::nullopt;
  return decline(kTargetCode, "{} runs {} in float, and not in float16", target.name, node.op().name);
}

std::optional<Refusal> find_reason(const Node& node, const Magnitudes& magnitudes, Context& context) {
  if (const std::string_view entry = entry_for(node, context.options.get<Float16Options>()); !entry.empty())
    return decline("keep-float", "--keep-float names '{}'", entry);
  std::optional<Refusal> reason = find_unsupported(node);
  if (!reason) reason = find_hazard(node, magnitudes, context.shapes, context.idioms);
  if (!reason && (family_of(node) == Family::kUnknown || !signature_of(node)))
    reason = decline("unsupported-operator", "it is not known to be safe in float16");
  if (!reason) reason = runtime_bugs::find_batch_transpose_before_matmul(node, context.shapes);
  if (!reason) reason = runtime_bugs::find_layer_norm_after(node, context.idioms);
  if (!reason && context.options.target) reason = find_target_objection(node, *context.options.target);
  return reason;
}

void keep_measured(const Model& model, const Masks& masks, Context& context, KeptNodes& kept) {
  const auto would_convert = [&](const Node* node) {
    return node && !is_cast(*node) && !kept.contains(node);
  };
  const auto is_chosen = [&](const Value& value) {
    const bool is_mask = value.producer() && masks.is_mask(*value.producer(), value);
    return context.shapes.element_type(value) == ElementType::kFloat && !stored_floats(value) && !is_mask &&
           (would_convert(value.producer()) || std::ranges::any_of(value.uses(), would_convert, &Use::node));
  };
  const auto faults = find_measured_faults(model, context.options, is_chosen);
  if (faults.empty()) return;
  for_each_graph(model.graph(), [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      const auto fault = faults.find(&value);
      if (fault == faults.end()) return;
      kept.try_emplace(value.producer(), fault->second);
      for (const Use& use : value.uses()) kept.try_emplace(use.node, fault->second);
    });
  });
}

/// A mask that a float node makes is not clamped, and a Cast would make it infinite.
void keep_readers_of_float_masks(const std::vector<const Node*>& nodes, const Magnitudes& magnitudes,
                                 KeptNodes& kept) {
  std::unordered_set<const Value*> unclamped;
  for (const Node* node : nodes) {
    if (!magnitudes.masks().carries(*node)) continue;
    bool is_huge = node->is("ConstantOfShape") && magnitudes.of(*node->output(0)).overflows();
    for (const Value* input : node->inputs()) {
      if (unclamped.contains(input))
        kept.try_emplace(
            node, decline("overflow", "the mask in '{}' is made in float, beyond float16", input->name()));
      is_huge = is_huge || unclamped.contains(input) ||
                (input && stored_floats(*input) && magnitudes.of(*input).overflows());
    }
    if (is_huge && kept.contains(node)) unclamped.insert(node->outputs().begin(), node->outputs().end());
    unclamped.erase(nullptr);
  }
}

}  // namespace

bool has_float_operand(const Node& node, ShapeAnalysis& shapes) {
  const auto is_float = [&](const Value* value) {
    return value && shapes.element_type(*value) == ElementType::kFloat;
  };
  return !node.is("Constant") &&
         (std::ranges::any_of(node.inputs(), is_float) || std::ranges::any_of(node.outputs(), is_float));
}

KeptNodes find_kept_nodes(const Model& model, const Magnitudes& magnitudes, Context& context) {
  std::vector<const Node*> nodes;
  for_each_graph(model.graph(), [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (has_float_operand(node, context.shapes)) nodes.push_back(&node);
    }
  });
  KeptNodes kept;
  for (const Node* node : nodes) {
    if (auto reason = find_reason(*node, magnitudes, context)) kept[node] = *std::move(reason);
  }
  keep_demanded(model.graph(), magnitudes, context.shapes, kept);
  keep_measured(model, magnitudes.masks(), context, kept);
  keep_readers_of_float_masks(nodes, magnitudes, kept);
  return kept;
}

}  // namespace onnx_rewrite::float16
