#include "target/profile.h"

#include <limits>

namespace onnx_rewrite {

std::string_view severity_name(Severity severity) {
  if (severity == Severity::kWarning) return "warning";
  return severity == Severity::kFallsBack ? "falls-back" : "fails";
}

const OperatorFacts* facts_on(const Profile& profile, std::string_view op) {
  const auto found = profile.operators.find(op);
  return found == profile.operators.end() ? nullptr : &found->second;
}

bool supports(const Profile& profile, std::string_view op) {
  const OperatorFacts* facts = facts_on(profile, op);
  return facts && facts->supported ? facts->supported->value
                                   : !is_set_to(profile.limits.other_operators, false);
}

bool supports(const Profile& profile, std::string_view op, ElementType type) {
  const OperatorFacts* facts = facts_on(profile, op);
  const Limit<TypeSet>& types = facts && facts->types ? facts->types : profile.limits.types;
  return supports(profile, op) && (!types || types->value.contains(type));
}

std::optional<BindingLimit> binding_limit(const Profile& profile) {
  const Limits& limits = profile.limits;
  if (!limits.max_bindings) return std::nullopt;
  const int64_t bytes =
      limits.max_binding_bytes ? limits.max_binding_bytes->value : std::numeric_limits<int64_t>::max();
  return BindingLimit{static_cast<size_t>(limits.max_bindings->value), static_cast<uint64_t>(bytes)};
}

}  // namespace onnx_rewrite
