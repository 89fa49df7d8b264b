#include "passes/retype/site.h"

namespace onnx_rewrite {

std::vector<const Value*> Site::values() const {
  std::vector<const Value*> all;
  all.reserve(inputs.size() + outputs.size());
  for (const size_t index : inputs) all.push_back(node->input(index));
  for (const size_t index : outputs) all.push_back(node->output(index));
  return all;
}

bool Narrowing::is_wide(const Value* value, ShapeAnalysis& shapes) const {
  return value && is_wide_type(shapes.element_type(*value));
}

std::optional<Site> Narrowing::site_of_cast(const Node& cast, ShapeAnalysis& shapes) const {
  if (!is_wide(cast.input(0), shapes)) return std::nullopt;
  if (!is_wide(cast.output(0), shapes)) return Site{.node = &cast, .role = Role::kConverts, .inputs = {0}};
  return Site{.node = &cast, .role = Role::kMoves, .inputs = {0}, .outputs = {0}};
}

bool Narrowing::is_spare_cast(const Site& site, ShapeAnalysis& shapes) const {
  return is_cast(*site.node) &&
         (site.role == Role::kMoves || shapes.element_type(*site.node->output(0)) == type);
}

const Value* Narrowing::widened_from(const Value& value, ShapeAnalysis& shapes) const {
  const Node* cast = value.producer();
  return cast && is_cast(*cast) && !is_wide(cast->input(0), shapes) ? cast->input(0) : nullptr;
}

}  // namespace onnx_rewrite
