#include "analysis/propagation.h"

#include <algorithm>

#include "analysis/constants.h"
#include "analysis/quantization.h"

namespace onnx_rewrite {

bool is_propagated(const Node& node) {
  const auto is_one_fixed_number = [](const Value* value) {
    const TensorPtr tensor = constant_of(value);
    return tensor && tensor->bytes && tensor->element_count() == 1;
  };
  return is_one_fixed_number(node.input(1)) && (!node.input(2) || is_one_fixed_number(node.input(2)));
}

bool is_read_in_subgraph(const Value& value) {
  return std::ranges::any_of(value.uses(), [&](const Use& use) {
    return use.node && &use.node->graph() != &value.graph() && !is_quantize(use.node);
  });
}

}  // namespace onnx_rewrite
