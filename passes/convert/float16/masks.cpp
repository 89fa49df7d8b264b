#include "passes/convert/float16/masks.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "ir/float16.h"
#include "passes/convert/float16/operators.h"
#include "rewrite/apply/redirect.h"

namespace onnx_rewrite::float16 {
namespace {

constexpr double kSmallestMask = 1e4;

/// Whether the value looks like zeros and ones: nothing but flags, an input and ones went into it.
bool is_indicator(const Value* value, Weights& weights, int& budget) {
  if (!value || --budget < 0) return false;
  if (const TensorPtr stored = stored_floats(*value)) return weights.peak_of(stored) <= 1;
  const Node* node = value->producer();
  if (!node || node->is_one_of({"And", "Constant", "Equal", "Greater", "GreaterOrEqual", "Less",
                                "LessOrEqual", "Not", "Or", "Xor"}))
    return true;
  const auto holds = [&](const Value* input) { return is_indicator(input, weights, budget); };
  if (node->is_one_of({"Add", "Concat", "Mul", "Neg", "Sub", "Where"}))
    return std::ranges::all_of(node->inputs(), holds);
  return family_of(*node) == Family::kMoves && holds(node->input(0));
}

/// Whether a mask that the node multiplies or divides by its other operand stays one, and stays in range.
bool scales_gently(const Node& node, size_t masked, Weights& weights) {
  constexpr double kLeastFactor = 1.0 / 32;
  const Value* other = node.input(1 - masked);
  if (node.is("Div") && masked != 0) return false;
  if (const std::optional<double> number = stored_number(other)) {
    const double factor = std::abs(node.is("Div") ? 1 / *number : *number);
    return factor >= kLeastFactor && factor <= 1;
  }
  int budget = 32;
  return node.is("Mul") && is_indicator(other, weights, budget);
}

bool is_single_number(const Value& value) {
  const TensorPtr stored = stored_floats(value);
  return stored && stored->element_count() == 1;
}

}  // namespace

Masks::Masks(const Model& model, Weights& weights) : weights_(weights) {
  for_each_graph(model.graph(), [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) visit(node);
  });
  std::vector<const Node*> rejected;
  for (const auto& [node, is_accepted] : is_accepted_) {
    if (!is_accepted) rejected.push_back(node);
  }
  reject_all_that_meet(std::move(rejected));
}

bool Masks::carries(const Node& node) const {
  const auto found = is_accepted_.find(&node);
  return found != is_accepted_.end() && found->second;
}

bool Masks::is_mask(const Node& node, const Value& operand) const {
  const auto found = carries(node) ? flows_.find(&operand) : flows_.end();
  return found != flows_.end() && found->second;
}

/// A stored tensor starts one if its huge numbers are all of one size, so that clamping them loses no order.
std::optional<Masks::Flow> Masks::flow_of(const Value* value) {
  if (!value) return std::nullopt;
  const auto [entry, is_new] = flows_.try_emplace(value);
  const TensorPtr stored = is_new && !value->is_graph_input() ? stored_floats(*value) : nullptr;
  const double peak = stored ? weights_.peak_of(stored) : 0;
  if (peak >= kSmallestMask && peak <= kLargestFloat16) entry->second = {peak, peak};
  if (peak > kLargestFloat16 && smallest_from(*stored, kSmallestMask) == peak)
    entry->second = {peak, kMaskMagnitude};
  return entry->second;
}

void Masks::visit(const Node& node) {
  if (node.is("ConstantOfShape") && flow_of(node.output(0)))
    is_accepted_[&node] = !has_fixed_reader(*node.output(0));
  std::vector<size_t> masked;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (flow_of(node.input(i))) masked.push_back(i);
  }
  if (masked.empty()) return;
  bool& is_accepted = is_accepted_[&node] = takes_in(node, masked);
  const std::optional<Flow> flow = is_accepted ? std::nullopt : pass_through(node, masked);
  if (!flow) return;
  is_accepted = true;
  for (const Value* output : node.outputs()) {
    if (!output) continue;
    flows_[output] = flow;
    is_accepted = is_accepted && !has_fixed_reader(*output);
  }
}

/// Whether the node's result is the same for any large mask.
bool Masks::takes_in(const Node& node, const std::vector<size_t>& masked) {
  const Flow flow = *flow_of(node.input(masked.front()));
  if (node.is("Softmax")) return !flow.is_product;
  if (node.is("Attention")) return masked == std::vector<size_t>{3};
  if (node.is("CastLike")) return masked == std::vector<size_t>{1};
  if (node.is("Cast")) return node.attribute_or<int64_t>("to", 0) == static_cast<int64_t>(ElementType::kBool);
  if (!node.is("Equal")) return family_of(node) == Family::kReadsShape;
  if (masked.size() == 2) return flow.size == flow_of(node.input(1))->size;
  return stored_number(node.input(1 - masked.front())) == 0;
}

std::optional<Masks::Flow> Masks::pass_through(const Node& node, const std::vector<size_t>& masked) {
  if (node.is_one_of({"Add", "Sub", "Sum"})) return add_up(node, masked);
  Flow flow = *flow_of(node.input(masked.front()));
  if (node.is_one_of({"Div", "Mul"})) {
    flow.is_product = flow.is_product || is_single_number(*node.input(masked.front()));
    return masked.size() == 1 && scales_gently(node, masked.front(), weights_) ? std::optional(flow)
                                                                               : std::nullopt;
  }
  if (family_of(node) != Family::kMoves && !node.is_one_of({"Max", "Min", "Neg"})) return std::nullopt;
  const auto type = static_cast<ElementType>(node.attribute_or<int64_t>("to", 1).value_or(0));
  if (type != ElementType::kFloat && type != ElementType::kFloat16) return std::nullopt;
  for (const size_t index : masked) {
    const Flow other = *flow_of(node.input(index));
    const bool loses_order = other.size != flow.size && std::max(other.size, flow.size) > kLargestFloat16;
    if (loses_order) return std::nullopt;
    flow = {std::max(flow.size, other.size), std::max(flow.narrow_size, other.narrow_size),
            flow.is_product || other.is_product};
  }
  return flow;
}

/// The sum may overflow in float16 only where it does in float.
std::optional<Masks::Flow> Masks::add_up(const Node& node, const std::vector<size_t>& masked) {
  Flow sum;
  Flow largest;
  for (const size_t index : masked) {
    const Value& operand = *node.input(index);
    if (is_single_number(operand)) return std::nullopt;  // It shifts every score, and masks none.
    const Flow term = *flow_of(&operand);
    sum = {sum.size + term.size, sum.narrow_size + term.narrow_size};
    if (term.size > largest.size) largest = {term.size, term.narrow_size};
  }
  if (sum.narrow_size <= kMaskMagnitude || masked.size() == 1) return sum;
  const bool overflows_float = sum.size > std::numeric_limits<float>::max();
  return overflows_float ? std::optional(largest) : std::nullopt;
}

/// A mask is clamped for all of its readers or for none. Each reader of a constant gets a copy of its own.
void Masks::reject_all_that_meet(std::vector<const Node*> pending) {
  const auto reject = [&](const Node* node) {
    if (node && carries(*node)) {
      is_accepted_[node] = false;
      pending.push_back(node);
    }
  };
  while (!pending.empty()) {
    const Node& node = *pending.back();
    pending.pop_back();
    for (const Value* input : node.inputs()) {
      if (flow_of(input)) reject(input->producer());
    }
    for (const Value* output : node.outputs()) {
      if (!flow_of(output)) continue;
      for (const Use& use : output->uses()) reject(use.node);
    }
  }
}

}  // namespace onnx_rewrite::float16
