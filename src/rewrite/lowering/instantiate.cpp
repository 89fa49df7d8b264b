#include "rewrite/lowering/instantiate.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

std::vector<Attribute> resolved_attributes(const Node& node, const AttributeLookup& attribute_named) {
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : node.attributes()) {
    const auto* reference = attribute.as<AttributeReference>();
    const AttributeValue* value = reference ? attribute_named(reference->name) : &attribute.value;
    if (value) attributes.push_back({attribute.name, *value});
  }
  return attributes;
}

}  // namespace

void instantiate(Builder& builder, const Graph& body, const Operands& inputs, const Operands& outputs,
                 const AttributeLookup& attribute_named) {
  std::map<const Value*, Operand> operands{{nullptr, {}}};
  for (size_t i = 0; i < body.inputs().size(); ++i)
    operands[body.inputs()[i].value] = i < inputs.size() ? inputs[i] : Operand();
  for (size_t i = 0; i < std::min(body.outputs().size(), outputs.size()); ++i) {
    if (outputs[i].existing || outputs[i].fresh) operands[body.outputs()[i].value] = outputs[i];
  }
  for (const Node& node : body.nodes()) {
    NewNode added{.op = node.op().name,
                  .attributes = resolved_attributes(node, attribute_named),
                  .domain = node.op().domain,
                  .replaces = node.next() ? nullptr : &builder.subject()};
    for (const Value* input : node.inputs()) added.inputs.push_back(operands.at(input));
    for (const Value* output : node.outputs()) {
      if (!operands.contains(output)) operands[output] = builder.fresh(output->name());
      added.outputs.push_back(operands.at(output));
    }
    builder.add(std::move(added));
  }
}

}  // namespace onnx_rewrite
