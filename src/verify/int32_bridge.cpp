#include "verify/int32_bridge.h"

#include <fmt/format.h>

#include "analysis/ranges/integer_tensors.h"
#include "runtime/runtime.h"

namespace onnx_rewrite {

Int32Bridge::Int32Bridge(const Model& candidate) {
  for (const Declaration& input : candidate.graph().inputs()) {
    if (input.type && input.type->element == ElementType::kInt32) int32_inputs_.emplace(input.value->name());
  }
}

Feeds Int32Bridge::narrow(Feeds feeds) {
  for (auto& [name, value] : feeds) {
    if (!value.tensor || !is_64_bit_integer(value.tensor->type) || !int32_inputs_.contains(name)) continue;
    if (const Bounds bounds = bounds_of_elements(*value.tensor); !fits_int32(bounds))
      throw RuntimeFailure(
          fmt::format("its input '{}' is int32, and the values span {}", name, bounds_text(bounds)));
    value.tensor = clamped_tensor(value.tensor, ElementType::kInt32);
    bridged_.insert(name);
  }
  return feeds;
}

RunValue Int32Bridge::widen(const std::string& name, RunValue output, const RunValue& original) {
  if (!output.tensor || !original.tensor || output.tensor->type != ElementType::kInt32) return output;
  const ElementType type = original.tensor->type;
  // A negative number must not pass for a uint64 of zero.
  if (!is_64_bit_integer(type) || !bounds_of_type(type).contains(bounds_of_elements(*output.tensor)))
    return output;
  bridged_.insert(name);
  return {.tensor = clamped_tensor(output.tensor, type)};
}

}  // namespace onnx_rewrite
