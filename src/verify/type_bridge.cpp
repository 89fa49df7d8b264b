#include "verify/type_bridge.h"

#include <fmt/format.h>

#include "analysis/ranges/integer_tensors.h"
#include "ir/elements.h"
#include "ir/floats.h"
#include "runtime/runtime.h"

namespace onnx_rewrite {
namespace {

bool holds_integers_of(ElementType type, const Tensor& tensor) {
  return !is_integer(type) || bounds_of_type(type).contains(bounds_of_elements(tensor));
}

}  // namespace

bool is_narrowed(ElementType wide, ElementType narrow) {
  return (is_64_bit_integer(wide) && narrow == ElementType::kInt32) ||
         (wide == ElementType::kFloat && narrow == ElementType::kFloat16);
}

TensorPtr retyped(const TensorPtr& tensor, ElementType type) {
  return is_integer(type) ? clamped_tensor(tensor, type)
                          : make_floating_tensor(type, tensor->dims, unpack_numbers(*tensor));
}

TypeBridge::TypeBridge(const Model& candidate) {
  for (const Declaration& input : candidate.graph().inputs()) {
    if (input.type) input_types_.emplace(input.value->name(), input.type->element);
  }
}

Feeds TypeBridge::narrow(Feeds feeds) {
  for (auto& [name, value] : feeds) {
    const auto input = input_types_.find(name);
    if (!value.tensor || input == input_types_.end() || !is_narrowed(value.tensor->type, input->second))
      continue;
    if (!holds_integers_of(input->second, *value.tensor)) {
      throw RuntimeFailure(fmt::format("its input '{}' is int32, and the values span {}", name,
                                       bounds_text(bounds_of_elements(*value.tensor))));
    }
    value.tensor = retyped(value.tensor, input->second);
    bridged_.insert(name);
  }
  return feeds;
}

RunValue TypeBridge::widen(const std::string& name, RunValue output, const RunValue& original) {
  if (!output.tensor || !original.tensor) return output;
  const ElementType type = original.tensor->type;
  // A negative number must not pass for a uint64 of zero.
  if (!is_narrowed(type, output.tensor->type) || !holds_integers_of(type, *output.tensor)) return output;
  bridged_.insert(name);
  return {.tensor = retyped(output.tensor, type)};
}

}  // namespace onnx_rewrite
