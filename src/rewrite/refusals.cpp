#include "rewrite/refusals.h"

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

Refusal too_large(double added_bytes, const GrowthBudget& budget) {
  const bool is_over_alone = added_bytes > static_cast<double>(budget.limit());
  return decline("too-large", "folding it would add {:.0f} bytes, {} --fold-limit, which is {}", added_bytes,
                 is_over_alone ? "more than" : "and all such folds together more than", budget.limit());
}

std::optional<Refusal> find_broken_idiom(const Node& node, Idioms& idioms) {
  const std::string_view idiom = idioms.containing(node);
  if (idiom.empty()) return std::nullopt;
  return decline("idiom", "the {} '{}' belongs to the idiom '{}', which runtimes fuse only if it stays whole",
                 node.op().name, node.label(), idiom);
}

Refusal depends_on_caller(std::string_view attribute) {
  return decline("depends-on-caller", "the {} is set by each call of its function. Add --inline-functions",
                 attribute);
}

std::optional<Refusal> find_attribute_reference(const Node& node, std::string_view harmless) {
  for (const Attribute& attribute : node.attributes()) {
    if (attribute.as<AttributeReference>() && attribute.name != harmless)
      return depends_on_caller(fmt::format("{} of '{}'", attribute.name, node.label()));
  }
  return std::nullopt;
}

Refusal too_new(const Node& node) {
  return decline("too-new", "{} at opset {} is newer than this release knows. Update onnx-rewrite",
                 node.op().name, node.graph().opset(node.op().domain));
}

std::optional<Refusal> find_quantized_neighbour(const Patch& patch) {
  const Node* neighbour = find_neighbour(patch);
  if (!neighbour) return std::nullopt;
  return decline("quantized", "it would change what stands next to the {} '{}'. Simplify before quantizing",
                 neighbour->op().name, neighbour->label());
}

}  // namespace onnx_rewrite
