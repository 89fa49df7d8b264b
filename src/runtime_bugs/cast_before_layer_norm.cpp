// Versions: 1.32.
// Seen: the optimizer takes a Cast from float16 into the LayerNorm that it fuses. From opset 17 the data and
// the scale of a LayerNormalization have one type, so the model then does not load. Done: --float16 leaves
// the node before a spelled-out LayerNorm in float.
#include <algorithm>

#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {

std::optional<Refusal> find_layer_norm_after(const Node& node, Idioms& idioms) {
  constexpr int64_t kFirstStandardNorm = 17;
  const auto centers_it = [&](const Use& use) {
    if (!use.node || !use.node->is("Sub") || use.index != 0 || !use.node->output(0)) return false;
    return std::ranges::any_of(use.node->output(0)->uses(), [&](const Use& next) {
      return next.node && idioms.containing(*next.node) == "LayerNorm";
    });
  };
  const auto is_normalized = [&](const Value* value) {
    return value && std::ranges::any_of(value->uses(), centers_it);
  };
  if (node.graph().opset() < kFirstStandardNorm || std::ranges::none_of(node.outputs(), is_normalized))
    return std::nullopt;
  return decline("runtime-optimizer",
                 "ONNX Runtime would not load a Cast from float16 before the LayerNorm that follows");
}

}  // namespace onnx_rewrite::runtime_bugs
