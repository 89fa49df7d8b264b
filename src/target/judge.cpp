#include "target/judge.h"

#include <algorithm>

#include "target/node_rules.h"
#include "target/pin_hint.h"

namespace onnx_rewrite {

Judge::Judge(const Model& model, const Profile& profile, ShapeAnalysis& shapes)
    : profile_(profile),
      shapes_(shapes),
      workload_(model, shapes, is_set_to(profile.limits.quantized_constants, true)),
      has_dynamic_inputs_(!pin_hint(model).empty()) {}

std::vector<Objection> Judge::objections_to(const Node& node) const {
  const std::optional<Workload::Kind> kind = workload_.kind_of(node);
  if (!kind) return {};
  return apply_node_rules(node, *kind, {profile_, shapes_, workload_, forms_, has_dynamic_inputs_});
}

std::optional<Objection> Judge::rejection_of(const Node& node) const {
  const std::vector<Objection> objections = objections_to(node);
  const auto worst = std::ranges::max_element(objections, {}, &Objection::severity);
  if (worst == objections.end() || worst->severity == Severity::kWarning) return std::nullopt;
  return *worst;
}

Rejections Judge::count_rejections(std::span<const Node* const> nodes) const {
  Rejections count;
  for (const Node* node : nodes) {
    const std::optional<Objection> rejection = rejection_of(*node);
    count.total += rejection ? 1 : 0;
    count.casts += rejection && node->is("Cast") && rejection->code != "operator" ? 1 : 0;
    count.failing += rejection && rejection->severity == Severity::kFails ? 1 : 0;
  }
  return count;
}

}  // namespace onnx_rewrite
