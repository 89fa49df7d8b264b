#include "passes/optimize/folding/discontinuities.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/constants/parameters.h"
#include "analysis/operators/kinds.h"
#include "analysis/walk.h"
#include "ir/elements.h"
#include "ir/floats.h"
#include "passes/optimize/folding/linear_layer.h"

namespace onnx_rewrite {
namespace {

/// Whether the node is undefined beyond an edge that its operand may sit on, as in `Sqrt(1 - x)`.
bool has_edge(const Node& node) {
  if (node.is_one_of({"Acos", "Acosh", "Asin", "Atanh", "IsInf"})) return true;
  const std::optional<double> exponent = node.is("Pow") ? constant_number(stored_source(node.input(1))) : 0.5;
  if (!exponent) return true;
  const Node* source = node.input(0) ? node.input(0)->producer() : nullptr;
  return node.is_one_of({"Log", "Pow", "Sqrt"}) && *exponent != std::round(*exponent) && source &&
         source->is("Sub");
}

/// The inputs on which the node's result depends in steps.
ValueList stepped_inputs(const Node& node, ShapeAnalysis& shapes) {
  const ValueList inputs = node.inputs();
  if (inputs.empty() || !node.output(0)) return {};
  if (node.is_one_of({"Cast", "CastLike"}))
    return is_floating(shapes.element_type(*node.output(0))) ? ValueList() : inputs.first(1);
  if (node.is_one_of({"Resize", "Upsample"})) return inputs.subspan(1);
  if (node.is("GridSample"))
    return node.attribute_or<std::string>("mode", "") == "nearest" ? inputs.subspan(1) : ValueList();
  const bool is_unknown = node.op().is_foreign() && node.op().domain != kMicrosoftDomain;
  const bool makes_steps = is_unknown || has_edge(node) || computes_in_steps(node);
  return makes_steps ? inputs : ValueList();
}

/// A guess. A weight that a person wrote has few different numbers, or only whole ones, halves, quarters and
/// so on.
bool looks_trained(const Node& node) {
  constexpr int64_t kSampled = 1024;
  constexpr double kFinestFraction = 256;
  constexpr size_t kFewestDifferent = 12;
  const Value* data = layer_input(&node);
  if (!data) return false;
  const TensorPtr weight = constant_of(stored_source(node.input(data == node.input(0) ? 1 : 0)));
  if (!weight || !weight->bytes || !float_range(weight->type)) return true;
  std::vector<double> numbers(std::min(kSampled, weight->element_count()));
  unpack_numbers(*weight, 0, numbers);
  std::set<double> different;
  for (const double number : numbers) {
    if (std::isfinite(number) && std::fmod(number * kFinestFraction, 1) != 0)
      different.insert(std::abs(number));
  }
  return different.size() >= kFewestDifferent;
}

class BackwardSearch {
 public:
  using Found = absl::flat_hash_map<const Value*, const Node*>;

  static Found run(const Model& model, ShapeAnalysis& shapes) {
    BackwardSearch search;
    std::vector<const Node*> nodes;
    for_each_node(model, [&](const Node& node) {
      nodes.push_back(&node);
      if (node.op().function) search.calls_[node.op().function].push_back(&node);
    });
    for (const Node* node : nodes) search.walk_back(stepped_inputs(*node, shapes), *node);
    return std::move(search.found_);
  }

 private:
  void walk_back(ValueList start, const Node& discontinuity) {
    pending_.assign(start.begin(), start.end());
    while (!pending_.empty()) {
      const Value* value = pending_.back();
      pending_.pop_back();
      if (value && found_.emplace(value, &discontinuity).second) add_sources(*value);
    }
  }

  void add_sources(const Value& value) {
    const Graph& graph = value.graph();
    const Node* source = value.is_graph_input() ? graph.owner() : value.producer();
    if (!source) {
      if (!value.is_graph_input()) return;
      for (const Node* call : calls_[graph.function()]) add(call->inputs());
      return;
    }
    if (source->is_one_of({"Shape", "Size"}) || looks_trained(*source)) return;
    add(source->inputs());
    std::vector<const Graph*> bodies = source->subgraphs();
    if (source->op().function) bodies.push_back(source->op().function->body);
    for (const Graph* body : bodies) {
      for (const Declaration& output : body->outputs()) pending_.push_back(output.value);
    }
  }

  void add(ValueList values) { pending_.insert(pending_.end(), values.begin(), values.end()); }

  std::map<const Function*, std::vector<const Node*>> calls_;
  std::vector<const Value*> pending_;
  Found found_;
};

}  // namespace

std::optional<Refusal> Discontinuities::find_behind(const Value& value) {
  if (!first_reached_) first_reached_ = BackwardSearch::run(value.graph().model(), shapes_);
  const auto found = first_reached_->find(&value);
  if (found == first_reached_->end()) return std::nullopt;
  return decline("discontinuity", "'{}' reaches the {} '{}', which a change in the last bit could flip",
                 value.name(), found->second->op().name, found->second->label());
}

}  // namespace onnx_rewrite
