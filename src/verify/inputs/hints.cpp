#include "verify/inputs/hints.h"

#include <algorithm>
#include <cmath>

#include "analysis/constants/constants.h"
#include "verify/inputs/landmarks.h"

namespace onnx_rewrite {
namespace {

/// Of a table, as far as it is known.
std::vector<StatedDim> table_shape(const Value& table) {
  if (const TensorPtr constant = constant_of(&table)) return *stated_type_of(*constant).shape;
  const Node* producer = table.producer();
  if (producer && producer->input(0) && producer->is_one_of({"Cast", "DequantizeLinear"})) {
    return table_shape(*producer->input(0));
  }
  const Declaration* declaration = table.declaration();
  if (!declaration || !declaration->type) return {};
  return declaration->type->shape.value_or(std::vector<StatedDim>());
}

/// How many entries this use can pick from, if it is an index.
std::optional<int64_t> index_limit(const Use& use) {
  const Node& node = *use.node;
  const bool gathers =
      node.is_one_of({"Gather", "GatherElements"}) || node.op().name == "GatherBlockQuantized";
  if (!gathers || use.index != 1 || !node.input(0)) return std::nullopt;
  const std::vector<StatedDim> shape = table_shape(*node.input(0));
  int64_t axis = node.attribute_or<int64_t>("axis", 0).value_or(0);
  if (axis < 0) axis += std::ssize(shape);
  return axis >= 0 && axis < std::ssize(shape) ? shape[axis].size : std::nullopt;
}

bool is_divisor(const Use& use) { return use.index == 1 && use.node->is_one_of({"Div", "Mod"}); }

std::vector<double> outcomes_of_test(const Use& use) {
  constexpr double kLargest = 1e15;
  const Node& node = *use.node;
  if (!node.is_one_of({"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"})) return {};
  const std::optional<double> other = constant_number(node.input(use.index == 0 ? 1 : 0));
  if (!other || std::isnan(*other) || std::abs(*other) > kLargest) return {};
  if (node.is("Equal")) return {*other, *other + 1};
  return {*other + 1, *other, *other - 1};
}

template <typename T>
void add_once(std::vector<T>& list, T item) {
  constexpr size_t kLongest = 6;
  if (list.size() < kLongest && std::ranges::find(list, item) == list.end()) list.push_back(item);
}

bool holds_one_value(const StatedType& type) {
  return !type.shape || std::ranges::all_of(*type.shape, [](const StatedDim& dim) { return dim.size == 1; });
}

}  // namespace

void add_hints(const Value& input, InputSpec& spec) {
  const StatedType& type = spec.type->tensor;
  if (type.element == ElementType::kBool) {
    if (holds_one_value(type)) spec.choices = {1, 0};
    return;
  }
  for (const Use& use : final_uses(input)) {
    if (const std::optional<int64_t> limit = index_limit(use); limit > 0) {
      spec.range = {0, std::min(*limit - 1, spec.range ? spec.range->most : *limit)};
    }
    // The runtime does not survive an integer division by zero.
    spec.is_divisor = spec.is_divisor || is_divisor(use);
    if (is_divisor(use) && !spec.range && is_integer(type.element))
      spec.range = spec.declared && spec.declared->most < 1 ? IntegerRange{-7, -1} : IntegerRange{1, 7};
    if (!holds_one_value(type)) continue;
    for (const double choice : outcomes_of_test(use)) add_once(spec.choices, choice);
  }
  const bool has_own_values = !spec.choices.empty() || spec.is_divisor || spec.is_mask() || spec.is_length();
  if (!has_own_values) spec.landmarks = find_landmarks(input, type.element);
}

std::vector<int64_t> suggest_sizes(const Model& model) {
  std::vector<int64_t> sizes;
  for_each_graph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (!node.is("Split")) continue;
      auto parts = constant_integers(node.input(1));
      if (!parts) parts = node.attribute_or<std::vector<int64_t>>("split", {});
      uint64_t total = 0;  // Unsigned, since a malformed model's sizes may overflow.
      for (const int64_t part : parts.value_or(std::vector<int64_t>())) total += part;
      add_once(sizes, static_cast<int64_t>(total > 0 ? total : node.outputs().size()));
      if (total == 0) add_once<int64_t>(sizes, 2 * std::ssize(node.outputs()));
    }
  });
  return sizes;
}

bool has_branches(const Model& model) {
  return std::ranges::any_of(model.graphs(), [](const Graph& graph) { return graph.owner() != nullptr; });
}

}  // namespace onnx_rewrite
