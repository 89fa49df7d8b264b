#include "ops/builders.h"

#include <absl/strings/ascii.h>

#include <string>
#include <utility>

#include "ir/floats.h"

namespace onnx_rewrite {
namespace {

NewNode node_with_axes(Builder& builder, std::string op, Operand data, const std::vector<int64_t>& axes,
                       int64_t first_with_input = 13) {
  NewNode node{.op = std::move(op), .inputs = {data}};
  if (builder.opset() < first_with_input) {
    node.attributes.push_back({"axes", axes});
  } else {
    node.inputs.push_back(builder.integers(axes, "axes"));
  }
  return node;
}

}  // namespace

NewNode squeeze_node(Builder& builder, Operand data, const std::vector<int64_t>& axes) {
  return node_with_axes(builder, "Squeeze", data, axes);
}

NewNode unsqueeze_node(Builder& builder, Operand data, const std::vector<int64_t>& axes) {
  return node_with_axes(builder, "Unsqueeze", data, axes);
}

NewNode reduce_node(Builder& builder, std::string op, Operand data, const std::vector<int64_t>& axes) {
  const int64_t first_with_input = op == "ReduceSum" ? 13 : 18;
  return node_with_axes(builder, std::move(op), data, axes, first_with_input);
}

NewNode cast_node(const Builder& builder, Operand data, ElementType type) {
  Attribute to{"to", static_cast<int64_t>(type)};
  if (builder.opset() < 6) to.value = absl::AsciiStrToUpper(type_name(type));
  return {.op = "Cast", .inputs = {data}, .attributes = {std::move(to)}};
}

bool can_clip(ElementType type, int64_t opset) {
  return float_range(type) && (type != ElementType::kBfloat16 || opset >= 13);
}

NewNode clip_node(Builder& builder, Operand data, ElementType type, double low, double high) {
  NewNode clip{.op = "Clip", .inputs = {data}};
  for (const auto& [name, bound] : {std::pair("min", low), std::pair("max", high)}) {
    if (builder.opset() < 11) {
      clip.attributes.push_back({name, static_cast<float>(bound)});
    } else {
      clip.inputs.push_back(builder.constant(make_floating_tensor(type, {}, {&bound, 1}), name));
    }
  }
  return clip;
}

}  // namespace onnx_rewrite
