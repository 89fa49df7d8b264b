#include "analysis/constants/parameters.h"

#include "analysis/quantization.h"

namespace onnx_rewrite {

bool converts_elements(const Node& node) {
  return node.is_one_of({"Cast", "CastLike", "Transpose"}) || is_qdq(&node);
}

const Value* stored_source(const Value* value) {
  for (; value && value->producer(); value = value->producer()->input(0)) {
    const Node& producer = *value->producer();
    if (!only_reshapes(producer) && !converts_elements(producer))
      return producer.is("Constant") ? value : nullptr;
  }
  return value && value->is_stored() ? value : nullptr;
}

}  // namespace onnx_rewrite
