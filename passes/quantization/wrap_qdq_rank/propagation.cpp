#include "passes/quantization/wrap_qdq_rank/propagation.h"

#include <algorithm>
#include <string>
#include <utility>

#include "analysis/constants.h"
#include "analysis/propagation.h"
#include "analysis/quantization.h"
#include "analysis/quantization/stored_numbers.h"
#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

TensorPtr repeated_number(const Tensor& single, int64_t count) {
  const std::string element = single.bytes->read_all();
  std::string raw_data;
  for (int64_t i = 0; i < count; ++i) raw_data += element;
  return make_tensor(single.type, {count}, std::move(raw_data));
}

/// CommonSubexpressions the scale and the zero point along the last axis, since a per-axis node is not
/// propagated.
bool spread_over_channels(const Node& node, NewNode& wide, Builder& builder, ShapeAnalysis& shapes) {
  constexpr int64_t kMostChannels = int64_t{1} << 20;
  const std::optional<Shape>& shape = shapes.of(*node.input(0)).shape;
  const int64_t channels = shape ? shape->back().number().value_or(0) : 0;
  if (!node.op().is_standard() || builder.opset() < 13 || channels < 2 || channels > kMostChannels)
    return false;
  const auto is_listed = [](const Value* value) { return value && value->is_graph_input(); };
  if (std::ranges::any_of(node.inputs().subspan(1), is_listed)) return false;
  wide.inputs[1] = builder.constant(repeated_number(*constant_of(node.input(1)), channels), "scale");
  if (const TensorPtr point = constant_of(node.input(2)))
    wide.inputs[2] = builder.constant(repeated_number(*point, channels), "zero_point");
  std::erase_if(wide.attributes, [](const Attribute& attribute) { return attribute.name == "axis"; });
  wide.attributes.push_back({"axis", int64_t{3}});
  return true;
}

void state_zero_point(const Node& node, ElementType storage, NewNode& wide, Builder& builder) {
  if (node.input(2) || storage == ElementType::kUint8 || !storage_range(storage)) return;
  wide.inputs.resize(3);
  wide.inputs[2] = builder.constant(implied_zero_point(node, storage), "zero_point");
}

}  // namespace

void withstand_propagation(const Node& node, NewNode& wide, Builder& builder, ShapeAnalysis& shapes) {
  if (!is_propagated(node)) return;
  const ElementType storage = storage_type(node, shapes);
  const bool is_bias = is_dequantize(&node) && storage == ElementType::kInt32;
  if (is_bias && spread_over_channels(node, wide, builder, shapes)) return;
  state_zero_point(node, storage, wide, builder);
  if (!is_dequantize(&node)) return;
  const bool is_type_at_fault = is_bias || is_floating(storage);
  if (!is_type_at_fault && !is_read_in_subgraph(*node.output(0))) return;
  builder.add_caveat(
      {"runtime-optimizer",
       fmt::format("ONNX Runtime's optimizer may fail to load the model, since '{}' {}. Set the "
                   "session option session.disable_quant_qdq to 1",
                   node.label(),
                   is_type_at_fault ? fmt::format("reads {} with one scale", type_name(storage))
                                    : "is read in a subgraph")});
}

}  // namespace onnx_rewrite
