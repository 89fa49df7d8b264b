// Versions: 1.24 to 1.32. The fault with int8 is not in 1.24.
// Seen: the optimizer repeats a per-tensor Q or DQ on the far side of a Slice, a Squeeze and the like. It
// takes a missing zero point for uint8. It fails on int32, on float8, on int8 from opset 21, and on a value
// that a subgraph reads.
// Done: a wrapped node gets an equal form that is safe. Other patches are declined.
#include <algorithm>
#include <array>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "ir/model.h"
#include "rewrite/builder.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

bool is_crossed(std::string_view op) {
  constexpr std::array kOperators{"MaxPool", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"};
  return std::ranges::count(kOperators, op) > 0;
}

bool is_propagated(const Node& node) {
  const auto is_one_fixed_number = [](const Value* value) {
    const TensorPtr tensor = constant_of(value);
    return tensor && tensor->bytes && tensor->element_count() == 1;
  };
  return is_one_fixed_number(node.input(1)) && (!node.input(2) || is_one_fixed_number(node.input(2)));
}

/// The optimizer moves an int8 pair to uint8, and overlooks `output_dtype`, which it also adds itself.
bool is_moved_to_uint8(const Node& node, ElementType storage) {
  return storage == ElementType::kInt8 && node.op().is_standard() && node.graph().opset() >= 21;
}

/// By anything but a QuantizeLinear.
bool is_read_in_subgraph(const Value& value) {
  // The runtime inlines functions first, so their inputs are the value too.
  std::vector<const Value*> pending{&value};
  std::set<const Value*> seen;
  while (!pending.empty()) {
    const Value* alias = pending.back();
    pending.pop_back();
    if (!seen.insert(alias).second) continue;
    for (const auto& [reader, index] : alias->uses()) {
      if (!reader) continue;
      if (&reader->graph() != &alias->graph() && (alias != &value || !is_quantize(reader))) return true;
      const Function* called = reader->op().function;
      if (called && index < called->body->inputs().size())
        pending.push_back(called->body->inputs()[index].value);
    }
  }
  return false;
}

/// The DequantizeLinear that the optimizer would repeat behind the value's producer.
const Node* propagated_source(const Value& value) {
  constexpr int kMostSteps = 32;
  const Node* node = value.producer();
  for (int step = 0; node && node->input(0) && is_crossed(node->op().name) && step < kMostSteps; ++step) {
    node = node->input(0)->producer();
    if (is_dequantize(node) && is_propagated(*node)) return node;
  }
  return nullptr;
}

/// The DequantizeLinear that the optimizer would repeat behind the new node, and get wrong.
const Node* faulty_source(const NewNode& node, ShapeAnalysis& shapes) {
  const Value* data = is_crossed(node.op) ? node.inputs.front().existing : nullptr;
  const Node* source = data ? data->producer() : nullptr;
  if (!is_dequantize(source) || !is_propagated(*source)) return nullptr;
  const Value* result = node.outputs.front().existing;
  if (result && std::ranges::all_of(result->uses(), is_quantize, &Use::node)) return nullptr;
  const ElementType storage = storage_type(*source, shapes);
  const bool is_faulty = source->input(2) ? storage == ElementType::kInt32 || is_floating(storage) ||
                                                is_moved_to_uint8(*source, storage)
                                          : storage != ElementType::kUint8;
  return is_faulty || (result && is_read_in_subgraph(*result)) ? source : nullptr;
}

TensorPtr repeated_number(const Tensor& single, int64_t count) {
  const std::string element = single.bytes->read_all();
  std::string raw_data;
  for (int64_t i = 0; i < count; ++i) raw_data += element;
  return make_tensor(single.type, {count}, std::move(raw_data));
}

/// Repeats the scale and the zero point along the last axis, since a per-axis node is not propagated.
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
  set_attribute(wide, "axis", int64_t{3});
  return true;
}

}  // namespace

std::optional<Refusal> find_faulty_propagation(const Patch& patch, ShapeAnalysis& shapes) {
  const auto refuse = [](const Node& source, std::string_view op) {
    return decline(
        "runtime-optimizer",
        "ONNX Runtime's optimizer would repeat the DequantizeLinear '{}' behind a {}, and get that wrong",
        source.label(), op);
  };
  for (const auto& [from, to] : patch.redirects) {
    const Node* source = propagated_source(*to);
    if (source && (&from->graph() != &to->graph() || is_read_in_subgraph(*from)))
      return refuse(*source, to->producer()->op().name);
  }
  // In the first case the input has the fault too, and in the second `withstand_propagation` has seen to it.
  if (is_crossed(patch.subject->op().name) || is_quantize(patch.subject)) return std::nullopt;
  for (const NewNode& node : patch.nodes) {
    if (const Node* source = faulty_source(node, shapes)) return refuse(*source, node.op);
  }
  return std::nullopt;
}

bool withstand_propagation(const Node& node, NewNode& copy, Builder& builder, ShapeAnalysis& shapes) {
  if (!is_propagated(node)) return true;
  const ElementType storage = storage_type(node, shapes);
  const bool is_bias = is_dequantize(&node) && storage == ElementType::kInt32;
  if (is_bias && spread_over_channels(node, copy, builder, shapes)) return true;
  if (!node.input(2) && storage != ElementType::kUint8 && storage_range(storage)) {
    copy.inputs.resize(3);
    copy.inputs[2] = builder.constant(implied_zero_point(node, storage), "zero_point");
  }
  const bool is_retyped = is_moved_to_uint8(node, storage);
  if (is_quantize(&node) && is_retyped) erase_attribute(copy, "output_dtype");
  if (is_floating(storage)) return false;
  return is_quantize(&node) || !(is_bias || is_retyped || is_read_in_subgraph(*node.output(0)));
}

}  // namespace onnx_rewrite::runtime_bugs
