#include "target/workload.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_set>

#include "analysis/constants/constants.h"
#include "analysis/operators/effects.h"
#include "analysis/quantization.h"
#include "analysis/shapes/branches.h"

namespace onnx_rewrite {
namespace {

/// A few numbers, or integers along one dynamic axis, as positions are. A mask or a tensor of zeros is
/// neither.
bool looks_like_sizes(const Facts& facts) {
  const bool is_real = is_floating(facts.type);
  if (!facts.shape) return !is_real;
  int dynamic_axes = 0;
  double count = 1;
  for (const Dim& dim : *facts.shape) {
    dynamic_axes += dim.number() ? 0 : 1;
    count *= static_cast<double>(dim.number().value_or(1));
  }
  return count <= kMaxContents && dynamic_axes <= (is_real ? 0 : 1);
}

}  // namespace

bool is_control_input(const Node& node, size_t index) {
  constexpr std::array kAll{"ConstantOfShape", "If", "Range"};
  constexpr std::array kAfterFirst{"CumSum", "Expand", "Pad",     "Reshape", "Resize", "Slice",
                                   "Split",  "Tile",   "Squeeze", "TopK",    "Trilu",  "Unsqueeze"};
  const auto is_it = [&](const char* op) { return node.is(op); };
  if (node.is("Loop")) return index < 2;
  if (std::ranges::any_of(kAll, is_it)) return true;
  return index > 0 && (std::ranges::any_of(kAfterFirst, is_it) || node.op().name.starts_with("Reduce"));
}

Workload::Workload(const Model& model, ShapeAnalysis& shapes, bool quantized_constants)
    : shapes_(shapes), quantized_constants_(quantized_constants) {
  add_graph(model.graph());
  for (const Function& function : model.functions()) add_graph(*function.body);
  find_control_arithmetic();
  for (const auto& [node, kind] : steps_) node_kinds_[node] = kind;
}

std::optional<Workload::Kind> Workload::kind_of(const Node& node) const {
  const auto found = node_kinds_.find(&node);
  return found == node_kinds_.end() ? std::nullopt : std::optional(found->second);
}

void Workload::add(std::span<const Node* const> nodes, Kind most) {
  for (const Node* node : nodes) {
    if (!node->is_removed()) node_kinds_[node] = std::min(add_node(*node), most);
  }
}

Workload::Kind Workload::kind_of(const Value& value) const {
  if (const auto found = kinds_.find(&value); found != kinds_.end()) return found->second;
  return value.is_stored() && !is_overridable(value) ? Kind::kConstant : Kind::kData;
}

void Workload::add_graph(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (node.op().function) continue;  // Its body has steps of its own.
    const Graph* branch = only_branch(node);
    if (!branch) {
      steps_.push_back({&node, add_node(node)});
      for (const Graph* inner : node.subgraphs()) add_graph(*inner);
      continue;
    }
    add_graph(*branch);
    for (size_t i = 0; i < branch->outputs().size(); ++i) {
      if (node.output(i)) kinds_[node.output(i)] = kind_of(*branch->outputs()[i].value);
    }
  }
}

Workload::Kind Workload::add_node(const Node& node) {
  const Kind kind = classify(node);
  // ONNX Runtime leaves quantized weights as they are, for the back end to see.
  const bool is_weight = kind == Kind::kConstant && is_dequantize(&node);
  for (const Value* output : node.outputs()) {
    if (output) kinds_[output] = is_weight && !quantized_constants_ ? Kind::kData : kind;
  }
  return is_weight ? Kind::kData : kind;
}

/// What takes the place of an If whose condition is constant.
const Graph* Workload::only_branch(const Node& node) const {
  const bool is_decided = node.is("If") && node.input(0) && kind_of(*node.input(0)) == Kind::kConstant;
  return is_decided ? taken_branch(node, shapes_) : nullptr;
}

Workload::Kind Workload::classify(const Node& node) const {
  if ((node.is("Shape") || node.is("Size")) && node.input(0)) {
    const std::optional<Shape>& shape = shapes_.of(*node.input(0)).shape;
    return shape && numbers_of(*shape) ? Kind::kConstant : Kind::kShape;
  }
  if (!node.subgraphs().empty() || !is_repeatable(node)) return Kind::kData;
  Kind kind = Kind::kConstant;
  for (const Value* input : node.inputs()) {
    if (input) kind = std::max(kind, kind_of(*input));
  }
  if (kind != Kind::kShape) return kind;
  const auto is_small = [&](const Value* output) { return !output || looks_like_sizes(shapes_.of(*output)); };
  return std::ranges::all_of(node.outputs(), is_small) ? Kind::kShape : Kind::kData;
}

/// Sizes and conditions may come from small inputs too. What gives them away is where they end up.
void Workload::find_control_arithmetic() {
  std::unordered_set<const Node*> controlling;
  const auto is_small = [&](const Value* value) { return !value || small_count(shapes_.of(*value).shape); };
  const auto controls = [&](const Use& use) {
    return use.node && (controlling.contains(use.node) || is_control_input(*use.node, use.index));
  };
  const auto only_controls = [&](const Value* output) {
    return !output || (!output->uses().empty() && std::ranges::all_of(output->uses(), controls));
  };
  for (Step& step : std::views::reverse(steps_)) {
    const Node& node = *step.node;
    if (!node.subgraphs().empty() || !node.op().is_standard()) continue;
    if (!std::ranges::all_of(node.outputs(), only_controls) || !std::ranges::all_of(node.inputs(), is_small))
      continue;
    controlling.insert(&node);
    step.kind = std::min(step.kind, Kind::kShape);
  }
}

}  // namespace onnx_rewrite
