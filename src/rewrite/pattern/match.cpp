#include "rewrite/pattern/match.h"

#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/operators/schemas.h"
#include "rewrite/pattern/literals.h"

namespace onnx_rewrite::pattern {
namespace {

bool is_call_of(const Node* node, const Call& call) {
  return node && node->op().name == call.op && node->op().is_built_in(call.domain) && !node->is_too_new();
}

/// An old operator with `broadcast = 1` broadcasts its second operand only.
bool commutes(const Node& node) {
  return node.inputs().size() == 2 && !node.attribute("broadcast") &&
         node.is_one_of({"Add", "And", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Equal", "Max", "Mean", "Min",
                         "Mul", "Or", "Sum", "Xor"});
}

BoundAttribute attribute_of(const Node& node, const std::string& name) {
  if (const Attribute* given = node.attribute(name)) return {given->value};
  std::optional<Attribute> fallback = default_attribute(node, name);
  return {fallback ? std::optional(std::move(fallback->value)) : std::nullopt, true};
}

/// A default list, such as that of `strides`, has one element that stands for all.
bool has_value(const BoundAttribute& attribute, const AttributeValue& wanted) {
  if (!attribute.value) return false;
  const auto* fallback = std::get_if<std::vector<int64_t>>(&*attribute.value);
  const auto* list = std::get_if<std::vector<int64_t>>(&wanted);
  if (attribute.is_default && fallback && list && fallback->size() == 1)
    return std::ranges::count(*list, fallback->front()) == std::ssize(*list);
  return are_equal(*attribute.value, wanted);
}

bool agree(const BoundAttribute& a, const BoundAttribute& b) {
  if (!a.value || !b.value) return !a.value && !b.value;
  return has_value(a, *b.value) || has_value(b, *a.value);
}

bool accounts_for_attributes(const Call& call, const Node& node) {
  return call.allows_more_attributes || std::ranges::all_of(node.attributes(), [&](const Attribute& given) {
           if (std::ranges::count(call.attributes, given.name, &Attribute::name) > 0) return true;
           const std::optional<Attribute> fallback = default_attribute(node, given.name);
           return fallback && has_value({fallback->value, true}, given.value);
         });
}

/// Whether a value of the node other than `operand` has at least that rank.
bool has_other_of_rank(const Node& node, const Value& operand, int64_t rank, ShapeAnalysis& shapes) {
  return std::ranges::any_of(node.inputs(), [&](const Value* other) {
    return other && other != &operand && shapes.rank(*other) >= rank;
  });
}

/// Exporters write a number in any rank. It counts as one unless it would broadcast the others to that rank.
bool holds_numbers(const Node& node, const Value& operand, const Numbers& wanted, ShapeAnalysis& shapes) {
  const TensorPtr tensor = constant_of(&operand);
  if (!tensor || tensor->element_count() != std::ssize(wanted.elements)) return false;
  const auto elements = elements_of(operand);
  const auto rounded = [&](double number) { return rounded_to(tensor->type, number); };
  if (!elements || !std::ranges::equal(*elements, wanted.elements, {}, {}, rounded)) return false;
  const int64_t rank = std::ssize(tensor->dims);
  return wanted.is_list ? rank == 1 : rank == 0 || has_other_of_rank(node, operand, rank, shapes);
}

}  // namespace

/// Works from the pattern's last node to its first, so that each has an output that is bound already.
class Matcher {
 public:
  Matcher(const Pattern& pattern, ShapeAnalysis& shapes) : pattern_(pattern), shapes_(shapes) {}

  std::optional<Match> run(const Node& root, std::optional<Refusal>* refusal) && {
    if (match_node(pattern_.calls.size() - 1, &root)) return std::move(match_);
    if (refusal && !*refusal) *refusal = std::move(refusal_);
    return std::nullopt;
  }

 private:
  bool match_node(size_t index, const Node* node) {
    const Call& call = pattern_.calls[index];
    if (!is_call_of(node, call) || --steps_left_ < 0) return false;
    match_.nodes_.push_back(node);
    if (!bind_outputs(call, *node) || !bind_attributes(call, *node)) return false;
    if (!commutes(*node)) return match_inputs(index, *node, false);
    Match before = match_;
    if (match_inputs(index, *node, false)) return true;
    match_ = std::move(before);
    return match_inputs(index, *node, true);
  }

  /// And then the rest of the pattern.
  bool match_inputs(size_t index, const Node& node, bool is_swapped) {
    const Call& call = pattern_.calls[index];
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (!bind_input(call.inputs[i], node, node.input(is_swapped && i < 2 ? 1 - i : i))) return false;
    }
    for (size_t i = call.inputs.size(); i < node.inputs().size() && !call.allows_more_inputs; ++i) {
      if (node.input(i)) return false;
    }
    if (!accounts_for_attributes(call, node)) return false;
    return index == 0 ? meets_conditions() : match_node(index - 1, node_for(pattern_.calls[index - 1]));
  }

  const Node* node_for(const Call& call) const {
    for (const std::string& name : call.outputs) {
      if (const Value* value = match_.find_value(name)) return value->producer();
    }
    return nullptr;
  }

  bool bind_outputs(const Call& call, const Node& node) {
    if (node.outputs().size() != call.outputs.size()) return false;
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      if (!node.output(i) || !bind(call.outputs[i], *node.output(i))) return false;
    }
    return true;
  }

  bool bind_input(const Argument& argument, const Node& node, const Value* value) {
    if (argument.kind == Argument::Kind::kOmitted || !value)
      return argument.kind == Argument::Kind::kOmitted && !value;
    if (argument.kind == Argument::Kind::kNumbers)
      return holds_numbers(node, *value, argument.numbers, shapes_);
    // Looking ahead cuts a wrong order of commuting operands short.
    const Call* producer = pattern_.producer_of(argument.name);
    return (!producer || is_call_of(value->producer(), *producer)) && bind(argument.name, *value);
  }

  bool bind(std::string_view name, const Value& value) {
    if (const Value* bound = match_.find_value(name)) return is_same_value(bound, &value);
    match_.values_.emplace_back(name, &value);
    return true;
  }

  bool bind_attributes(const Call& call, const Node& node) {
    return std::ranges::all_of(call.attributes, [&](const Attribute& wanted) {
      BoundAttribute actual = attribute_of(node, wanted.name);
      const auto* variable = wanted.as<AttributeReference>();
      if (!variable) return has_value(actual, wanted.value);
      // A subgraph cannot be copied, and neither can what only a function's caller knows.
      if (actual.value && !are_equal(*actual.value, *actual.value)) return false;
      if (const BoundAttribute* bound = match_.find_attribute(variable->name)) return agree(*bound, actual);
      match_.attributes_.emplace_back(variable->name, std::move(actual));
      return true;
    });
  }

  bool meets_conditions() {
    const auto failed = std::ranges::find_if(
        pattern_.conditions, [&](const Condition& condition) { return !condition.holds(match_, shapes_); });
    if (failed == pattern_.conditions.end()) return true;
    if (!refusal_) refusal_ = failed->refusal;
    return false;
  }

  const Pattern& pattern_;
  ShapeAnalysis& shapes_;
  Match match_;
  std::optional<Refusal> refusal_;
  int steps_left_ = 100'000;  // A symmetric tree of commuting nodes has exponentially many orders.
};

const Value* Match::find_value(std::string_view name) const {
  const auto found = std::ranges::find(values_, name, [](const auto& entry) { return entry.first; });
  return found == values_.end() ? nullptr : found->second;
}

const BoundAttribute* Match::find_attribute(std::string_view name) const {
  const auto found = std::ranges::find(attributes_, name, [](const auto& entry) { return entry.first; });
  return found == attributes_.end() ? nullptr : &found->second;
}

std::optional<Match> match(const Pattern& pattern, const Node& root, ShapeAnalysis& shapes,
                           std::optional<Refusal>* refusal) {
  return Matcher(pattern, shapes).run(root, refusal);
}

}  // namespace onnx_rewrite::pattern
