#include "passes/quantization/dequantize_weights/bias.h"

#include "analysis/quantization.h"

namespace onnx_rewrite {
namespace {

bool only_rearranges(const Node* node) {
  if (!node || !node->input(0) || !node->output(0)) return false;
  return node->is_one_of({"Reshape", "Squeeze", "Transpose", "Unsqueeze"}) ||
         (node->is("Concat") && node->inputs().size() == 1);
}

bool takes_weight_and_bias(const Node& node) {
  return node.is_one_of({"Conv", "ConvTranspose", "Gemm", "InstanceNormalization", "LayerNormalization"});
}

/// The weight of the MatMul that gives the value, perhaps through a Q/DQ pair.
const Value* weight_of_product(const Value* value) {
  const Node* node = value ? value->producer() : nullptr;
  while (is_qdq(node) || only_rearranges(node)) node = node->input(0)->producer();
  return node && node->is("MatMul") ? node->input(1) : nullptr;
}

/// Null unless the reader takes the value as a bias.
const Value* weight_of_reader(const Use& use) {
  if (!use.node) return nullptr;
  if (use.node->is("Add")) return weight_of_product(use.node->input(use.index == 0 ? 1 : 0));
  return use.index == 2 && takes_weight_and_bias(*use.node) ? use.node->input(1) : nullptr;
}

}  // namespace

std::vector<const Value*> weights_beside_bias(const Value& bias) {
  std::vector<const Value*> weights;
  std::vector<const Value*> forms{&bias};
  while (!forms.empty()) {
    const Value* form = forms.back();
    forms.pop_back();
    for (const Use& use : form->uses()) {
      if (use.index == 0 && only_rearranges(use.node)) forms.push_back(use.node->output(0));
      const Value* weight = weight_of_reader(use);
      if (!weight) continue;
      while (only_rearranges(weight->producer())) weight = weight->producer()->input(0);
      weights.push_back(weight);
    }
  }
  return weights;
}

}  // namespace onnx_rewrite
