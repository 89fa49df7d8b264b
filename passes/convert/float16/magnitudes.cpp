#include "passes/convert/float16/magnitudes.h"

#include <algorithm>
#include <array>

#include "analysis/constants/constants.h"
#include "passes/convert/float16/operators.h"
#include "passes/retype/site.h"

namespace onnx_rewrite::float16 {
namespace {

constexpr Magnitude kNoFloats{.peak = 0, .is_bound = true, .is_fixed = true};
constexpr Magnitude kAnyCount{.kind = Magnitude::Kind::kCount, .peak = INT32_MAX};

/// Sequences, and values that nothing is known of, may.
bool may_hold_floats(ElementType type) { return is_floating(type) || type == ElementType::kUndefined; }

const Node* update_of(const Value* before, const Value* after) {
  const Node* node = origin_of(after)->producer();
  const bool is_update = node && node->is_one_of({"Add", "Mul", "Sub", "Sum"}) &&
                         std::ranges::count(node->inputs(), before, origin_of) > 0;
  return is_update ? node : nullptr;
}

}  // namespace

std::vector<CarriedValue> carried_values(const Node& node) {
  if (!node.is_one_of({"Loop", "Scan"}) || node.subgraphs().size() != 1) return {};
  const Graph& body = *node.subgraphs().front();
  const size_t scanned = node.attribute_or<int64_t>("num_scan_inputs", 0).value_or(0);
  const size_t lag = node.is("Loop") ? 1 : 0;  // The body does not give the iteration number back.
  std::vector<CarriedValue> carried;
  for (size_t i = 2 * lag; i + scanned < body.inputs().size() && i - lag < body.outputs().size(); ++i) {
    const Value* before = body.inputs()[i].value;
    const Value* after = body.outputs()[i - lag].value;
    if (node.input(i)) carried.push_back({node.input(i), before, after, update_of(before, after)});
  }
  return carried;
}

Magnitudes::Magnitudes(const Model& model, ShapeAnalysis& shapes, const AssumedRanges& declared,
                       Weights& weights)
    : shapes_(shapes), ranges_(shapes, declared), weights_(weights), masks_(model, weights) {
  estimate(model.graph());
}

Magnitude Magnitudes::of(const Value& value) const {
  if (const TensorPtr stored = stored_floats(value))
    return {.peak = weights_.peak_of(stored), .is_bound = true, .is_fixed = true};
  const auto found = known_.find(&value);
  return found == known_.end() ? Magnitude() : found->second;
}

Magnitude Magnitudes::of_operand(const Node& node, const Value& operand) const {
  return masks_.is_mask(node, operand) ? Magnitude() : of(operand);
}

void Magnitudes::estimate(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (!node.subgraphs().empty()) {
      estimate_branches(node);
      continue;
    }
    for (const Value* output : node.outputs()) {
      if (output && may_hold_floats(shapes_.element_type(*output))) known_[output] = estimate_result(node);
    }
  }
}

Magnitude Magnitudes::estimate_result(const Node& node) {
  if (is_cast(node) && !may_hold_floats(shapes_.element_type(*node.input(0))))
    return of_integers(*node.input(0));
  std::vector<Magnitude> operands;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Value* input = node.input(i);
    const bool counts = input && !is_setting(node, i) && may_hold_floats(shapes_.element_type(*input));
    operands.push_back(counts ? of_operand(node, *input) : kNoFloats);
  }
  // The cube in a GELU may overflow, and its Tanh gives the same for infinity.
  if (is_square(node) && idioms_.containing(node) == "GELU") return operands.front();
  Magnitude result = magnitude_of_result(node, operands, shapes_);
  if (is_outer_product(node, shapes_)) result.is_rough = operands[0].is_rough || operands[1].is_rough;
  if (node.is("Gather") && result.is_fixed && !constant_of(node.input(1))) {  // An embedding.
    result.is_fixed = false;
    result.is_rough = shapes_.rank(*node.input(0)) != 1;
  }
  return result;
}

Magnitude Magnitudes::of_integers(const Value& integers) {
  const ElementType type = shapes_.element_type(integers);
  if (type == ElementType::kBool) return {.peak = 1, .is_bound = true};
  const Int128 most = ranges_.of(integers).bounds.magnitude();
  if (bit_width(type) > 16 && most >= bounds_of_type(type).high) return kAnyCount;
  const bool is_sample = bit_width(type) <= 8;
  return {.kind = is_sample ? Magnitude::Kind::kPlain : Magnitude::Kind::kCount,
          .peak = static_cast<double>(most),
          .is_bound = true,
          .is_fixed = is_sample && constant_of(&integers)};
}

void Magnitudes::estimate_branches(const Node& owner) {
  const size_t lag = owner.is("Loop") ? 1 : 0;
  for (const Graph* graph : owner.subgraphs()) estimate_loop(owner, *graph);
  for (size_t i = 0; i < owner.outputs().size(); ++i) {
    std::vector<Magnitude> choices;
    for (const Graph* graph : owner.subgraphs()) {
      if (i + lag < graph->outputs().size()) choices.push_back(of(*graph->outputs()[i + lag].value));
    }
    known_[owner.output(i)] = either_of(choices);
  }
}

/// A branch is a body without inputs. A body is seen again if a value comes round out of range.
void Magnitudes::estimate_loop(const Node& owner, const Graph& body) {
  for (size_t i = 0; i < body.inputs().size(); ++i) {
    if (owner.input(i))
      known_[body.inputs()[i].value] = either_of(std::array{of(*owner.input(i)), Magnitude()});
  }
  const std::vector<CarriedValue> carried = carried_values(owner);
  const auto is_step = [](const Value* operand) { return stored_number(operand).has_value(); };
  for (const auto& [initial, before, after, update] : carried) {
    const bool is_counter = update && of(*initial).is_bound && std::ranges::any_of(update->inputs(), is_step);
    if (is_counter) known_[before] = kAnyCount;
  }
  estimate(body);
  bool has_grown = false;
  for (const CarriedValue& value : carried) {
    if (!of(*value.after).overflows() || of(*value.before).overflows()) continue;
    known_[value.before] = of(*value.after);
    has_grown = true;
  }
  if (has_grown) estimate(body);
}

}  // namespace onnx_rewrite::float16
