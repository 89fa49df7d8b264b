#include "passes/convert/float16/demands.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <string_view>
#include <vector>

#include "passes/convert/float16/operators.h"
#include "passes/convert/float16/raw_inputs.h"
#include "passes/retype/site.h"

namespace onnx_rewrite::float16 {
namespace {

struct Demand {
  const Node* reader;
  std::string_view why;  ///< Completes a sentence about the reader.
};

constexpr std::string_view kPlaces = "takes positions or sizes from it";
constexpr std::string_view kMagnifies = "magnifies small numbers";
constexpr std::string_view kRounds = "rounds to whole numbers";
constexpr std::string_view kTakesMask = "may get the lowest float in an input's mask";
constexpr std::string_view kStandardizes = "normalizes data that is large, or far from zero";
constexpr std::string_view kHides = "calls a function that was not inlined";
constexpr std::string_view kComparesCodes = "compares an input with a large number";

/// Whether the demand holds against --float16-io too.
bool binds_inputs(std::string_view why) {
  return why == kRounds || why == kTakesMask || why == kStandardizes || why == kComparesCodes ||
         why == kHides;
}

void note_demand(std::unordered_map<const Value*, Demand>& demands, const Value* value,
                 const Demand& demand) {
  Demand& noted = demands.try_emplace(value, demand).first->second;
  if (binds_inputs(demand.why)) noted = demand;
}

/// `x - mean(x)`, where the squares of that follow.
bool is_centering(const Node* node) {
  const Node* mean = node && node->is("Sub") && node->input(1) ? node->input(1)->producer() : nullptr;
  return mean && family_of(*mean) == Family::kAverages && mean->input(0) == node->input(0);
}

class DemandSearch {
 public:
  DemandSearch(const Magnitudes& magnitudes, ShapeAnalysis& shapes, KeptNodes& kept)
      : magnitudes_(magnitudes), shapes_(shapes), kept_(kept) {}

  void search(const Graph& graph) {
    std::vector<const Node*> nodes;
    for (const Node& node : graph.nodes()) nodes.push_back(&node);
    for (const Node* node : nodes | std::views::reverse) {
      if (node->subgraphs().empty()) {
        raise_demands(*node);
        serve_demand(*node);
      } else {
        search_inside(*node);
      }
    }
  }

  std::optional<Refusal> why_exact(const Value& input) const {
    for (const auto* demands : {&direct_, &passed_}) {
      const auto found = demands->find(&input);
      if (found == demands->end() || !binds_inputs(found->second.why)) continue;
      const auto& [reader, why] = found->second;
      return decline("precision", "it goes to {} '{}', which {}", reader->op().name, reader->label(), why);
    }
    return std::nullopt;
  }

 private:
  Magnitude of_input(const Node& node, size_t index) const {
    return node.input(index) ? magnitudes_.of_operand(node, *node.input(index)) : Magnitude();
  }

  bool is_fixed_or_short_count(const Node& node, size_t index) const {
    const Magnitude magnitude = of_input(node, index);
    return magnitude.is_fixed || (magnitude.kind == Magnitude::Kind::kCount && !magnitude.is_long_count());
  }

  /// A constant beyond float16 is there for an operand that is beyond it the other way.
  bool is_rescaled(const Node& node, size_t index) const {
    const Magnitude factor = of_input(node, 1 - index);
    return index < 2 && factor.is_fixed && !factor.is_in_range();
  }

  /// A caller's own mask may hold the lowest float, which a Cast would make infinite.
  bool takes_callers_mask(const Node& node) const {
    if (node.is("Attention"))
      return is_unchanged_input(node.input(3)) && shapes_.element_type(*node.input(3)) == ElementType::kFloat;
    const Node* sum = node.is("Softmax") && node.input(0) ? node.input(0)->producer() : nullptr;
    const auto is_mask_at = [&](size_t i) {
      return is_unchanged_input(sum->input(i)) && of_input(*sum, 1 - i).is_rough;
    };
    return sum && sum->is("Add") && (is_mask_at(0) || is_mask_at(1));
  }

  std::string_view why_sensitive_to_input(const Node& node, size_t index) const {
    if (node.op().function) return is_raw_input(node.input(index)) ? kHides : "";
    if (takes_callers_mask(node)) return kTakesMask;
    if (standardizes_wide_data(node, index, magnitudes_)) return kStandardizes;
    const bool compares = node.is_one_of({"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"});
    if (!compares || !is_raw_input(node.input(index))) return "";
    return of_input(node, 1 - index).peak > kOrdinaryPeak ? kComparesCodes : "compares an input";
  }

  /// Empty for an operand that may be rounded.
  std::string_view why_sensitive(const Node& node, size_t index) const {
    if (family_of(node) == Family::kRounds || node.is("OneHot") ||
        (is_cast(node) && index == 0 && is_integer(shapes_.element_type(*node.output(0)))))
      return kRounds;
    if (node.is_one_of({"GridSample", "MaxRoiPool", "Resize", "RoiAlign", "Upsample"}))
      return index > 0 ? kPlaces : "";
    if (node.is_one_of({"AffineGrid", "NonMaxSuppression"})) return index == 0 ? kPlaces : "";
    if (node.is_one_of({"Cos", "Sin", "Tan"}))
      return of_input(node, 0).is_rough ? "" : "needs every digit of a large angle";
    if (const std::string_view why = why_sensitive_to_input(node, index); !why.empty()) return why;
    if (is_square(node)) return is_centering(node.input(index)->producer()) ? "sums its squares" : "";
    const bool is_inverse = node.is("Pow") && stored_number(node.input(1)).value_or(1) < 0;
    if (node.is_one_of({"Log", "Reciprocal"}) || is_inverse || (node.is("Div") && index == 1))
      return is_fixed_or_short_count(node, index) ? "" : kMagnifies;
    const bool is_product = node.is_one_of({"Conv", "ConvTranspose", "Div", "Gemm", "MatMul", "Mul"});
    return is_product && is_rescaled(node, index) ? "scales it by a number outside float16's range" : "";
  }

  void raise_demands(const Node& node) {
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      const std::string_view why = node.input(i) ? why_sensitive(node, i) : "";
      if (why.empty()) continue;
      note_demand(direct_, node.input(i), {&node, why});
      if (!is_setting(node, i)) keep(node, {&node, why});
    }
  }

  void keep(const Node& node, const Demand& demand) {
    if (kept_.contains(&node)) return;
    kept_[&node] =
        &node == demand.reader
            ? decline("precision", "it works on a value that float16 is too coarse for: it {}", demand.why)
            : decline("precision", "its result goes to {} '{}', which {}", demand.reader->op().name,
                      demand.reader->label(), demand.why);
  }

  /// A demand that was passed on ends at a value that is rounded anyway, if others are content with it.
  std::optional<Demand> demand_on(const Value* value) const {
    if (const auto direct = direct_.find(value); direct != direct_.end()) return direct->second;
    const auto passed = passed_.find(value);
    if (passed == passed_.end()) return std::nullopt;
    const auto stays_float = [&](const Use& use) {
      return !use.node || kept_.contains(use.node) || family_of(*use.node) == Family::kReadsShape;
    };
    const bool holds = !magnitudes_.of(*value).is_rough || std::ranges::all_of(value->uses(), stays_float);
    return holds ? std::optional(passed->second) : std::nullopt;
  }

  /// Not an outer product of positions, nor a transform of coordinates, though a MatMul may be either.
  bool is_learned(const Node& node) {
    constexpr int64_t kMostCoordinates = 3;
    if (node.is("Gather")) return magnitudes_.of(*node.output(0)).is_rough && of_input(node, 0).is_fixed;
    if (family_of(node) != Family::kLayer) return family_of(node) == Family::kNorm;
    if (!node.is_one_of({"Einsum", "Gemm", "MatMul"}) || !node.input(0) || !node.input(1)) return true;
    if (of_input(node, 0).is_rough || of_input(node, 1).is_rough) return true;
    if (of_input(node, 0).kind == Magnitude::Kind::kCount ||
        of_input(node, 1).kind == Magnitude::Kind::kCount)
      return false;
    if (is_outer_product(node, shapes_)) return false;
    if (node.is("Einsum")) return true;
    return shapes_.static_dim(*node.input(0), -1).value_or(INT64_MAX) > kMostCoordinates;
  }

  void serve_demand(const Node& node) {
    for (const Value* output : node.outputs()) {
      const std::optional<Demand> demand = output ? demand_on(output) : std::nullopt;
      if (!demand || !is_floating(shapes_.element_type(*output)) || is_learned(node)) continue;
      keep(node, *demand);
      if (family_of(node) == Family::kSaturates || node.is("Exp") || is_square(node)) return;
      if (is_centering(&node)) {
        keep(*node.input(1)->producer(), *demand);  // The norm is whole with its mean.
      } else {
        for (const Value* input : node.inputs()) note_demand(passed_, input, *demand);
      }
      return;
    }
  }

  void search_inside(const Node& owner) {
    const size_t lag = owner.is("Loop") ? 1 : 0;
    for (const CarriedValue& value : carried_values(owner)) {
      if (value.update)
        direct_.try_emplace(value.after, Demand{&owner, "accumulates it over its iterations"});
    }
    for (const Graph* graph : owner.subgraphs()) {
      for (size_t i = lag; i < graph->outputs().size(); ++i) {
        const Value* output = owner.output(i - lag);
        if (const auto demand = output ? demand_on(output) : std::nullopt)
          passed_.try_emplace(graph->outputs()[i].value, *demand);
      }
      search(*graph);
      for (size_t i = 0; i < graph->inputs().size(); ++i) {
        if (const auto demand = demand_on(graph->inputs()[i].value))
          passed_.try_emplace(owner.input(i), *demand);
      }
    }
  }

  const Magnitudes& magnitudes_;
  ShapeAnalysis& shapes_;
  KeptNodes& kept_;
  std::unordered_map<const Value*, Demand> direct_;
  std::unordered_map<const Value*, Demand> passed_;
};

}  // namespace

void keep_demanded(const Graph& main, const Magnitudes& magnitudes, ShapeAnalysis& shapes, KeptNodes& kept) {
  DemandSearch(magnitudes, shapes, kept).search(main);
}

std::unordered_map<const Value*, Refusal> find_demanded_inputs(const Graph& main,
                                                               const Magnitudes& magnitudes,
                                                               ShapeAnalysis& shapes) {
  KeptNodes kept;
  DemandSearch search(magnitudes, shapes, kept);
  search.search(main);
  std::unordered_map<const Value*, Refusal> inputs;
  for (const Declaration& input : main.inputs()) {
    if (auto reason = search.why_exact(*input.value)) inputs.emplace(input.value, *std::move(reason));
  }
  return inputs;
}

}  // namespace onnx_rewrite::float16
