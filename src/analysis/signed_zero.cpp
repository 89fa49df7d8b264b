#include "analysis/signed_zero.h"

#include <cmath>

#include "analysis/constants.h"

namespace onnx_rewrite {

bool may_hold_negative_zero(const Value& value, ShapeAnalysis& shapes) {
  const ElementType type = shapes.element_type(value);
  if (type != ElementType::kUndefined && !is_floating(type)) return false;
  const std::optional<double> number = constant_number(&value);
  return !number || (*number == 0 && std::signbit(*number));
}

}  // namespace onnx_rewrite
