// A DequantizeLinear of a constant of one of --weight-types becomes the floats that it gives.
//
//   k = DequantizeLinear(int8 initializer, s, z)   =>   float initializer k
//
// An int32 bias goes when its layer's weight does, since a back end takes a layer quantized or not as a
// whole.
#include <algorithm>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "ir/node.h"
#include "options/values.h"
#include "passes/quantization/dequantize_weights/recipe.h"
#include "rewrite/builder.h"
#include "rewrite/pass.h"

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

/// The weight of each layer that adds `bias`, traced back through the nodes that only rearrange it.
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

struct WeightOptions {
  std::set<ElementType> types{storage_types().begin(), storage_types().end()};
};

void set_weight_types(PassOptions& options, const std::string& text) {
  options.edit<WeightOptions>().types = parse_storage_types(text);
}

/// `kUndefined` unless the node dequantizes a constant, or an initializer that a caller may replace.
ElementType weight_type(const Node* node) {
  if (!is_dequantize(node)) return ElementType::kUndefined;
  const Value& data = *origin_of(node->input(0));
  const TensorPtr tensor = data.initializer() ? data.initializer() : constant_of(&data);
  return tensor ? tensor->type : ElementType::kUndefined;
}

bool is_or_becomes_constant(const Value* weight, Context& context) {
  const Node* producer = weight->producer();
  return constant_of(weight) || (context.options.get<WeightOptions>().types.contains(weight_type(producer)) &&
                                 dequantized_tensor(*producer, context.shapes));
}

Outcome replace_with_floats(const Node& node, ShapeAnalysis& shapes) {
  const OrRefusal<TensorPtr> tensor = dequantized_tensor(node, shapes);
  if (!tensor) return tensor.refusal();
  Builder builder(node);
  builder.replace_weights();
  const Value& output = *node.output(0);
  if (output.uses().empty()) return builder.finish("was dropped, since nothing reads it");
  const char* form = builder.make_constant(output, *tensor) ? "initializer" : "Constant";
  return builder.finish(fmt::format("became a {} {}", type_name((*tensor)->type), form));
}

Outcome dequantize_weights(const Node& node, Context& context) {
  const ElementType type = weight_type(&node);
  bool is_chosen = context.options.get<WeightOptions>().types.contains(type);
  if (type == ElementType::kInt32) {
    const std::vector<const Value*> weights = weights_beside_bias(*node.output(0));
    const auto becomes_constant = [&](const Value* weight) {
      return is_or_becomes_constant(weight, context);
    };
    is_chosen = is_chosen || std::ranges::any_of(weights, becomes_constant);
    for (const Value* weight : weights) {
      if (!is_chosen || !is_dequantize(weight->producer()) || becomes_constant(weight)) continue;
      return decline("weight-stays", "it is the bias of a layer whose weight '{}' stays quantized",
                     weight->name());
    }
  }
  if (!is_chosen) return kNotACandidate;
  return replace_with_floats(node, context.shapes);
}

}  // namespace

Pass dequantize_weights_pass() {
  return with_one_rule({.name = "dequantize-weights",
                        .summary = "Turn quantized weights into float initializers",
                        .fidelity = Fidelity::kRounding,
                        .options = {{{"weight-types", kListPlaceholder,
                                      "The quantized types whose weights become floats (default all)"},
                                     set_weight_types}}},
                       dequantize_weights, {"DequantizeLinear", "com.microsoft.DequantizeLinear"});
}

}  // namespace onnx_rewrite
