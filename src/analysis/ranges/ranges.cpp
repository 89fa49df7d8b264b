#include "analysis/ranges/ranges.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/ranges/integer_tensors.h"
#include "analysis/ranges/rules.h"
#include "analysis/walk.h"
#include "ir/model.h"
#include "ir/order.h"

namespace onnx_rewrite {
namespace {

bool is_loop(const Node* node) { return node && (node->is("Loop") || node->is("Scan")); }

void inherit_inputs(ValueRange& result, const ValueRange& operand) {
  constexpr size_t kMostNamed = 4;
  result.assumed.insert(operand.assumed.begin(), operand.assumed.end());
  // Past a Clip or a Mod, the input is no longer to blame.
  if (fits_int32(result.bounds) && !fits_int32(operand.bounds)) return;
  for (const std::string_view input : operand.undeclared) {
    if (result.undeclared.size() < kMostNamed) result.undeclared.insert(input);
  }
}

}  // namespace

/// A body whose inputs from `first_input` on are fed by its outputs from `first_output` on.
struct RangeAnalysis::Recurrence {
  const Graph& body;
  size_t first_input;
  size_t first_output;
  size_t count;
  std::vector<ValueRange> inputs;
};

RangeAnalysis::RangeAnalysis(ShapeAnalysis& shapes, const AssumedRanges& declared) : shapes_(shapes) {
  for (const AssumedRange& range : declared) declared_[range.input] = {range.least, range.most};
}

const ValueRange& RangeAnalysis::of(const Value& value) {
  if (!ranges_.contains(&value)) resolve(value);
  return ranges_.at(&value);
}

std::string RangeAnalysis::describe(const Value& value) {
  const ValueRange& range = of(value);
  std::string text = fmt::format("'{}' lies in {}", value.name(), bounds_text(range.bounds));
  if (fits_int32(range.bounds)) return text;
  if (range.bounds == whole_type(value).bounds) {
    text = fmt::format("the range of '{}' is unknown", value.name());
  } else {
    text += ", which int32 does not hold";
  }
  if (!range.undeclared.empty()) {
    text += fmt::format(". Declare --assume-range {}:MIN,MAX",
                        fmt::join(range.undeclared, ":MIN,MAX --assume-range "));
  }
  return text;
}

/// With a stack of its own, since a graph may be 100,000 nodes deep.
void RangeAnalysis::resolve(const Value& value) {
  Values pending{&value};
  std::unordered_set<const Value*> waiting;
  while (!pending.empty()) {
    const Value* next = pending.back();
    const Values needed = ranges_.contains(next) ? Values() : infer(*next);
    if (needed.empty()) {
      pending.pop_back();
      waiting.erase(next);
      continue;
    }
    waiting.insert(next);
    for (const Value* operand : needed) {
      // Only a function that calls itself waits for itself.
      if (waiting.contains(operand)) ranges_[operand] = whole_type(*operand);
      pending.push_back(operand);
    }
  }
}

RangeAnalysis::Values RangeAnalysis::infer(const Value& value) {
  const Node* node = value.is_graph_input() ? value.graph().owner() : value.producer();
  const bool is_computed = node && is_integer(shapes_.element_type(value)) && !constant_of(&value);
  if (is_computed && value.producer() && !is_loop(node)) return infer_output(value, *node);
  if (is_computed && is_loop(node)) {
    if (Values needed = infer_loop(*node); !needed.empty()) return needed;
  }
  if (!ranges_.contains(&value)) ranges_[&value] = range_of_source(value);
  return {};
}

RangeAnalysis::Values RangeAnalysis::infer_output(const Value& value, const Node& node) {
  Values needed;
  std::vector<const ValueRange*> operands;
  const auto bounds_of = [&](const Value* operand) {
    const auto known = ranges_.find(operand);
    if (known != ranges_.end()) return operands.emplace_back(&known->second)->bounds;
    if (operand) needed.push_back(operand);
    return Bounds();
  };
  RangeQuery query{node, output_index(value), shapes_, bounds_of};
  const Bounds result = apply_range_rule(query);
  if (!needed.empty()) return needed;

  ValueRange range = whole_type(value);
  const Bounds type = range.bounds;
  // A remainder is right however large the quotient.
  const bool may_wrap = !type.contains(result) || (!type.contains(query.intermediate) && !node.is("Mod"));
  if (!may_wrap) range.bounds = result;
  range.intermediate = query.intermediate;
  for (const ValueRange* operand : operands) inherit_inputs(range, *operand);
  if (range.bounds == type) range.assumed.clear();
  ranges_[&value] = std::move(range);
  return {};
}

ValueRange RangeAnalysis::whole_type(const Value& value) {
  return {.bounds = bounds_of_type(shapes_.element_type(value))};
}

ValueRange RangeAnalysis::range_of_source(const Value& value) {
  constexpr int64_t kFewElements = 4096;
  ValueRange range = whole_type(value);
  if (const TensorPtr constant = constant_of(&value)) {
    // The type says enough about a quantized weight.
    if (bit_width(constant->type) > 16 || constant->element_count() <= kFewElements)
      range.bounds = bounds_of_elements(*constant);
  } else if (value.is_graph_input() && value.graph().is_main()) {
    if (const auto declared = declared_.find(value.name()); declared != declared_.end()) {
      range = {.bounds = declared->second, .assumed = {value.name()}};
    } else if (is_plain_integer(shapes_.element_type(value))) {
      range.undeclared = {value.name()};
    }
  }
  return range;
}

RangeAnalysis::Values RangeAnalysis::infer_loop(const Node& loop) {
  // What the loop reads comes first, so that a chain of loops does not recurse.
  Values needed = captured_values(loop);
  needed.insert(needed.end(), loop.inputs().begin(), loop.inputs().end());
  std::erase_if(needed,
                [&](const Value* value) { return !value || ranges_.contains(value) || constant_of(value); });
  if (!needed.empty()) return needed;
  for (const Value* output : loop.outputs()) {
    if (output) ranges_[output] = whole_type(*output);
  }
  std::optional<Recurrence> recurrence = bind_loop_inputs(loop);
  if (!recurrence) return {};
  ++loop_depth_;
  run_to_fixed_point(*recurrence);
  for (size_t i = 0; i < loop.outputs().size(); ++i) {
    if (!loop.output(i)) continue;
    ValueRange range = i < recurrence->count
                           ? recurrence->inputs[recurrence->first_input + i]
                           : of(*recurrence->body.outputs()[recurrence->first_output + i].value);
    ranges_[loop.output(i)] = std::move(range);
  }
  --loop_depth_;
  return {};
}

/// As they are in the first iteration. Nothing for a malformed node, or a Scan of opset 8.
std::optional<RangeAnalysis::Recurrence> RangeAnalysis::bind_loop_inputs(const Node& loop) {
  const std::vector<const Graph*> bodies = loop.subgraphs();
  const bool is_scan = loop.is("Scan");
  const int64_t uncarried = is_scan ? loop.attribute_or<int64_t>("num_scan_inputs", -1).value_or(-1) : 2;
  if (bodies.size() != 1 || uncarried < 0 || uncarried > std::ssize(loop.inputs())) return std::nullopt;
  Recurrence recurrence{*bodies.front(), is_scan ? 0U : 2U, is_scan ? 0U : 1U,
                        loop.inputs().size() - static_cast<size_t>(uncarried)};
  const Graph& body = recurrence.body;
  if (body.inputs().size() != loop.inputs().size() || recurrence.count > loop.outputs().size() ||
      body.outputs().size() != loop.outputs().size() + recurrence.first_output) {
    return std::nullopt;
  }
  for (size_t i = 0; i < body.inputs().size(); ++i)
    recurrence.inputs.push_back(loop.input(i) ? of(*loop.input(i)) : whole_type(*body.inputs()[i].value));
  if (!is_scan) {
    Bounds& counter = recurrence.inputs[0].bounds;
    counter = {0, std::clamp<Int128>(counter.high - 1, 0, INT64_MAX)};
    recurrence.inputs[1] = {.bounds = {0, 1}};
  }
  return recurrence;
}

void RangeAnalysis::run_to_fixed_point(Recurrence& loop) {
  // Nested loops multiply the rounds.
  constexpr int kMostRounds = 4;
  constexpr int kMostNested = 3;
  for (int round = 0; round < kMostRounds && loop_depth_ <= kMostNested; ++round) {
    if (run_body(loop, round)) return;
  }
  for (size_t i = loop.first_input; i < loop.first_input + loop.count; ++i)
    loop.inputs[i] = whole_type(*loop.body.inputs()[i].value);
  run_body(loop, kMostRounds);
}

/// Returns whether the carried values stay within their ranges. After the first round, an end that still
/// moves goes to the type's limit.
bool RangeAnalysis::run_body(Recurrence& loop, int round) {
  for_each_graph(loop.body, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) { ranges_.erase(&value); });
  });
  for (size_t i = 0; i < loop.inputs.size(); ++i) ranges_[loop.body.inputs()[i].value] = loop.inputs[i];
  bool is_stable = true;
  for (size_t i = 0; i < loop.count; ++i) {
    ValueRange& carried = loop.inputs[loop.first_input + i];
    const ValueRange before = carried;
    const ValueRange& next = of(*loop.body.outputs()[loop.first_output + i].value);
    const Bounds type = whole_type(*loop.body.inputs()[loop.first_input + i].value).bounds;
    const Bounds reach = round == 0 && type.contains(next.bounds) ? next.bounds : type;
    if (next.bounds.low < before.bounds.low) carried.bounds.low = reach.low;
    if (next.bounds.high > before.bounds.high) carried.bounds.high = reach.high;
    inherit_inputs(carried, next);
    is_stable = is_stable && carried.bounds == before.bounds && carried.assumed == before.assumed;
  }
  return is_stable;
}

}  // namespace onnx_rewrite
