#include "passes/optimize/simplify/quantized.h"

#include <algorithm>

#include "analysis/propagation.h"
#include "analysis/quantization.h"

namespace onnx_rewrite::simplify_rules {
namespace {

bool is_either_end(const Node* node) { return is_quantize(node) || is_dequantize(node); }

const Node* find_neighbour(const Patch& patch) {
  std::vector<const Value*> read;
  read.reserve(patch.redirects.size());
  for (const Redirect& redirect : patch.redirects) read.push_back(redirect.to);
  for (const NewNode& node : patch.nodes) {
    for (const Operand& input : node.inputs) read.push_back(input.existing);
  }
  for (const Value* value : read) {
    if (value && is_either_end(value->producer())) return value->producer();
  }
  for (const Node* node : patch.removed) {
    if (!node->output(0)) continue;
    for (const Use& use : node->output(0)->uses()) {
      if (use.index == 0 && is_either_end(use.node)) return use.node;
    }
  }
  return nullptr;
}

/// The DequantizeLinear that the optimizer would repeat behind the value's producer.
const Node* propagated_source(const Value& value) {
  constexpr int kMostSteps = 32;
  const Node* node = value.producer();
  for (int step = 0; node && node->input(0) && step < kMostSteps; ++step) {
    if (!node->is_one_of({"MaxPool", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"})) break;
    node = node->input(0)->producer();
    if (is_dequantize(node) && is_propagated(*node)) return node;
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

std::optional<Refusal> find_faulty_propagation(const Patch& patch) {
  for (const auto& [from, to] : patch.redirects) {
    const Node* source = propagated_source(*to);
    if (source && (&from->graph() != &to->graph() || is_read_in_subgraph(*from))) {
      return decline("runtime-optimizer",
                     "a subgraph would read '{}', where ONNX Runtime's optimizer fails to repeat the "
                     "DequantizeLinear '{}'",
                     to->name(), source->label());
    }
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite::simplify_rules
