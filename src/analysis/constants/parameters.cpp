#include "analysis/constants/parameters.h"

#include "analysis/quantization.h"

namespace onnx_rewrite {

bool keeps_elements(const Node& node) {
  return node.is_one_of({"Reshape", "Squeeze", "Unsqueeze", "Flatten", "Identity"}) && node.input(0);
}

bool converts_elements(const Node& node) {
  return node.is_one_of({"Cast", "CastLike", "Transpose"}) || is_quantize(&node) || is_dequantize(&node);
}

const Value* stored_source(const Value* value) {
  for (; value && value->producer(); value = value->producer()->input(0)) {
    const Node& producer = *value->producer();
    if (!keeps_elements(producer) && !converts_elements(producer))
      return producer.is("Constant") ? value : nullptr;
  }
  return value && (value->initializer() || value->sparse_initializer()) ? value : nullptr;
}

}  // namespace onnx_rewrite
