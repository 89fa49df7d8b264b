#include "analysis/cost.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <unordered_map>

#include "analysis/constants/constants.h"
#include "analysis/operators/einsum.h"
#include "analysis/shapes/buffers.h"
#include "analysis/shapes/shapes.h"
#include "analysis/walk.h"

namespace onnx_rewrite {
namespace {

/// Counts are doubles, so that one unknown size makes a whole sum unknown.
constexpr double kUnknownCount = std::numeric_limits<double>::quiet_NaN();

std::optional<uint64_t> known_count(double count) {
  return count < 0x1p63 ? std::optional(static_cast<uint64_t>(count)) : std::nullopt;
}

class WorkCounter {
 public:
  explicit WorkCounter(ShapeAnalysis& shapes) : shapes_(shapes) {}

  double of(const Graph& graph) {
    double total = 0;
    for (const Node& node : graph.nodes()) total += of(node);
    return total;
  }

 private:
  double of(const Node& node) {
    const Value* result = node.output(0);
    const Value* data = node.input(0);
    const Value* weight = node.input(node.op().name.starts_with("QLinear") ? 3 : 1);
    if (node.is_one_of({"Conv", "ConvInteger", "DeformConv", "QLinearConv"}))
      return elements(result) * elements(weight, 1);
    if (node.is("ConvTranspose")) return elements(data) * elements(weight, 1);
    if (node.is_one_of({"MatMul", "MatMulInteger", "QLinearMatMul"}))
      return elements(result) * length(data, -1);
    if (node.is("Gemm"))
      return elements(result) * length(data, node.attribute_or<int64_t>("transA", 0) == 0 ? 1 : 0);
    if (node.is_one_of({"GRU", "LSTM", "RNN"}))
      return length(data, 0) * length(data, 1) * (elements(weight) + elements(node.input(2)));
    if (node.is("Attention"))
      return (elements(data) + elements(result)) *
             (length(weight, -2) + (node.input(4) ? length(node.input(4), -2) : 0));
    if (node.is("Einsum") && weight) return of_einsum(node);
    // How often a subgraph runs, and on which shapes a function does, is not followed.
    std::vector<const Graph*> bodies = node.subgraphs();
    if (node.op().function) bodies.push_back(node.op().function->body);
    const bool hides_work = node.op().is_foreign() ||
                            std::ranges::any_of(bodies, [&](const Graph* body) { return has_work(*body); });
    return hides_work ? kUnknownCount : 0;
  }

  bool has_work(const Graph& body) {
    if (has_work_.try_emplace(&body, true).second) has_work_[&body] = of(body) != 0;
    return has_work_[&body];
  }

  /// The product of the lengths of all its letters.
  double of_einsum(const Node& node) {
    const std::optional<Equation> equation = equation_of(node, shapes_);
    if (!equation) return kUnknownCount;
    std::map<char, double> lengths;
    for (size_t i = 0; i < equation->inputs.size(); ++i) {
      int64_t axis = 0;
      for (const char label : equation->inputs[i]) lengths.try_emplace(label, length(node.input(i), axis++));
    }
    double product = 1;
    for (const auto& [letter, count] : lengths) product *= count;
    return product;
  }

  double length(const Value* value, int64_t axis) {
    const std::optional<int64_t> known = value ? shapes_.static_dim(*value, axis) : std::nullopt;
    return known ? static_cast<double>(*known) : kUnknownCount;
  }

  double elements(const Value* value, int64_t first_axis = 0) {
    if (!value || !shapes_.rank(*value)) return kUnknownCount;
    double count = 1;
    for (int64_t axis = first_axis; axis < *shapes_.rank(*value); ++axis) count *= length(value, axis);
    return count;
  }

  ShapeAnalysis& shapes_;
  std::unordered_map<const Graph*, bool> has_work_;
};

double peak_activation_bytes(const Graph& graph, ShapeAnalysis& shapes) {
  std::unordered_map<const Value*, size_t> unread;
  const auto bytes_of = [&](const Value& value) {
    const auto bytes = byte_size(shapes.of(value));
    return bytes ? static_cast<double>(*bytes) : kUnknownCount;
  };
  double live = 0;
  const auto begin_life = [&](const Value* value) {
    if (!is_read(value) || value->initializer() || constant_of(value)) return;
    unread[value] = value->uses().size();
    live += bytes_of(*value);
  };
  for (const Declaration& input : graph.inputs()) begin_life(input.value);
  double peak = live;
  for (const Node& node : graph.nodes()) {
    if (!node.subgraphs().empty() || node.op().function) return kUnknownCount;
    std::ranges::for_each(node.outputs(), begin_life);
    if (std::isnan(live)) return live;
    peak = std::max(peak, live);
    for (const Value* input : node.inputs()) {
      if (const auto entry = unread.find(input); entry != unread.end() && --entry->second == 0)
        live -= bytes_of(*input);
    }
  }
  return peak;
}

uint64_t count_parameters(const Model& model) {
  uint64_t count = 0;
  for_each_graph(model, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      const TensorPtr tensor =
          value.producer() && value.producer()->is("Constant") ? constant_of(&value) : value.initializer();
      if (tensor && tensor->type != ElementType::kInt64 && tensor->type != ElementType::kBool)
        count += tensor->element_count();
    });
  });
  return count;
}

}  // namespace

Cost cost_of(const Model& model) {
  ShapeAnalysis shapes(model);
  return {count_parameters(model), known_count(WorkCounter(shapes).of(model.graph())),
          known_count(peak_activation_bytes(model.graph(), shapes))};
}

}  // namespace onnx_rewrite
