#include "passes/optimize/quantized.h"

#include "analysis/quantization.h"

namespace onnx_rewrite {
namespace {

const Node* find_neighbour(const Patch& patch) {
  std::vector<const Value*> read;
  read.reserve(patch.redirects.size());
  for (const Redirect& redirect : patch.redirects) read.push_back(redirect.to);
  for (const NewNode& node : patch.nodes) {
    for (const Operand& input : node.inputs) read.push_back(input.existing);
  }
  for (const Value* value : read) {
    if (value && is_qdq(value->producer())) return value->producer();
  }
  for (const Node* node : patch.removed) {
    if (!node->output(0)) continue;
    for (const Use& use : node->output(0)->uses()) {
      if (use.index == 0 && is_qdq(use.node)) return use.node;
    }
  }
  return nullptr;
}

}  // namespace

std::optional<Refusal> find_quantized_neighbour(const Patch& patch) {
  const Node* neighbour = find_neighbour(patch);
  if (!neighbour) return std::nullopt;
  return decline("quantized", "it would change what stands next to the {} '{}'. Simplify before quantizing",
                 neighbour->op().name, neighbour->label());
}

}  // namespace onnx_rewrite
