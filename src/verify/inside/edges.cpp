#include "verify/inside/edges.h"

#include <absl/strings/strip.h>

#include <algorithm>
#include <unordered_set>

#include "analysis/constants/constants.h"
#include "analysis/operators/attributes.h"
#include "analysis/shapes/shapes.h"
#include "interface/value_names.h"
#include "verify/type_bridge.h"

namespace onnx_rewrite {
namespace {

/// Every opset can pass these through an Identity and a Shape.
bool is_plain(const Facts& facts) {
  return facts.container_type.empty() && facts.type != ElementType::kString &&
         facts.type > ElementType::kUndefined && facts.type <= ElementType::kUint64;
}

/// The lowest are kept first.
int rank_of(const SharedValue& shared) {
  const Value& value = *shared.original;
  const auto is_read_by_step = [](const Use& use) { return use.node && is_step(*use.node); };
  if (is_step(*value.producer()) || std::ranges::any_of(value.uses(), is_read_by_step) ||
      value.is_graph_output())
    return 0;
  return shared.is_edge ? 1 : 2;
}

class Matcher {
 public:
  Matcher(const Model& original, const Model& candidate, const InterfaceMap& edits)
      : edits_(edits), names_(original), original_shapes_(original), candidate_shapes_(candidate) {}

  /// Null if the original has none.
  const Value* original_of(const Value& value) {
    const ElementType type = type_of(value);
    const Value* same = namesake_of(value.name());
    std::string_view stem = value.name();
    if (!same && absl::ConsumeSuffix(&stem, "_" + std::string(type_name(type)))) same = namesake_of(stem);
    if (!same || !same->producer() || !is_plain(candidate_shapes_.of(value))) return nullptr;
    const Facts& facts = original_shapes_.of(*same);
    return is_plain(facts) && (facts.type == type || is_narrowed(facts.type, type)) ? same : nullptr;
  }

  ElementType type_of(const Value& value) { return candidate_shapes_.element_type(value); }

  bool is_rewritten(const Node& node) const {
    const Value* result = node.output(0) ? namesake_of(node.output(0)->name()) : nullptr;
    const Node* before = result ? result->producer() : nullptr;
    const auto is_same_operand = [&](const Value* was, const Value* now) {
      if (!was || !now) return was == now;
      return constant_of(was) || constant_of(now) ? is_same_value(was, now) : namesake_of(now->name()) == was;
    };
    return !before || before->op().qualified_name() != node.op().qualified_name() || node.op().function ||
           before->graph().opset() != node.graph().opset() || !have_same_attributes(*before, node) ||
           !std::ranges::equal(before->inputs(), node.inputs(), is_same_operand);
  }

 private:
  const Value* namesake_of(std::string_view name) const {
    const std::string old_name = edits_.old_name(std::string(name));
    return edits_.new_name(old_name) == name ? names_.find(old_name) : nullptr;
  }

  const InterfaceMap& edits_;
  ValueNames names_;
  ShapeAnalysis original_shapes_;
  ShapeAnalysis candidate_shapes_;
};

}  // namespace

std::vector<SharedValue> find_shared_values(const Model& original, const Paths& paths, const Model& candidate,
                                            const InterfaceMap& edits) {
  Matcher matcher(original, candidate, edits);
  const Paths candidate_paths(candidate);
  std::unordered_set<const Value*> edges;
  std::vector<SharedValue> shared;
  for (const Node& node : candidate.graph().nodes()) {
    const bool is_rewritten = matcher.is_rewritten(node);
    if (is_rewritten) {
      edges.insert(node.inputs().begin(), node.inputs().end());
      edges.insert(node.outputs().begin(), node.outputs().end());
    }
    for (const Value* value : node.outputs()) {
      const Value* same = value && candidate_paths.of(*value).varies ? matcher.original_of(*value) : nullptr;
      if (same && paths.of(*same).varies)
        shared.push_back({same, value, matcher.type_of(*value), false, is_rewritten});
    }
  }
  for (SharedValue& value : shared) value.is_edge = edges.contains(value.candidate);
  std::ranges::stable_sort(shared, {},
                           [](const SharedValue& value) { return value.original->producer()->position(); });
  return shared;
}

std::vector<const Value*> choose_within(uint64_t budget, std::span<const SharedValue> shared,
                                        const std::unordered_map<const Value*, uint64_t>& bytes) {
  constexpr uint64_t kMostValues = 8192;  // The runtime is slow to load a model with more outputs.
  const auto cost_of = [&](const SharedValue& value) {
    return static_cast<double>(std::max(bytes.at(value.original), budget / kMostValues));
  };
  std::unordered_set<const Value*> chosen;
  auto left = static_cast<double>(budget);
  for (const int rank : {0, 1, 2}) {
    double wanted = 0;
    for (const SharedValue& value : shared) wanted += rank_of(value) == rank ? cost_of(value) : 0;
    const double share = wanted > left ? left / wanted : 1;
    double credit = 0;
    for (const SharedValue& value : shared) {
      if (rank_of(value) != rank) continue;
      credit += share * cost_of(value);
      if (credit < cost_of(value) || !chosen.insert(value.original).second) continue;
      credit -= cost_of(value);
      left -= cost_of(value);
    }
  }
  std::vector<const Value*> values;
  for (const SharedValue& value : shared) {
    if (chosen.erase(value.original) > 0) values.push_back(value.original);
  }
  return values;
}

}  // namespace onnx_rewrite
