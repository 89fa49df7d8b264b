#include "passes/lower/inner_edges.h"

#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"

namespace onnx_rewrite {
namespace {

constexpr std::string_view kNoExactPair =
    "it has no single constant scale with which a Q/DQ pair is sure to keep every value";

bool is_dequantized(const Value* value) { return value && is_dequantize(value->producer()); }

bool quantizes_it(const Use& use) { return is_quantize(use.node) && use.index == 0; }

bool is_quantized_later(const Value* value) {
  return value && std::ranges::any_of(value->uses(), quantizes_it);
}

bool sits_in_quantized_graph(const Node& node, ValueList data) {
  return std::ranges::all_of(data, is_dequantized) && std::ranges::any_of(node.outputs(), is_quantized_later);
}

/// A QuantizeLinear that stands for every reader of the value.
const Node* only_quantizer(const Value& value) {
  const Node* first = value.uses().front().node;
  const bool stands_for_all = std::ranges::all_of(value.uses(), [&](const Use& use) {
    return quantizes_it(use) && &use.node->graph() == &value.graph() && quantize_alike(*first, *use.node);
  });
  return stands_for_all ? first : nullptr;
}

/// A DequantizeLinear whose parameters all the inputs share.
const Node* common_dequantizer(ValueList inputs, ShapeAnalysis& shapes) {
  const Node& first = *inputs.front()->producer();
  const bool is_common = std::ranges::all_of(inputs, [&](const Value* input) {
    const Node& other = *input->producer();
    return is_same_value(first.input(1), other.input(1)) && is_same_value(first.input(2), other.input(2)) &&
           storage_type(first, shapes) == storage_type(other, shapes);
  });
  return is_common ? &first : nullptr;
}

}  // namespace

InnerEdges InnerEdges::of_parts(Builder& builder, ShapeAnalysis& shapes) {
  InnerEdges edges(builder, shapes);
  const Node& node = builder.subject();
  if (sits_in_quantized_graph(node, node.inputs().first(1)) && !edges.adopt(*node.input(0)->producer())) {
    edges.stay_float(kNoExactPair);
  }
  return edges;
}

InnerEdges InnerEdges::of_selection(Builder& builder, ShapeAnalysis& shapes) {
  InnerEdges edges(builder, shapes);
  const Node& node = builder.subject();
  if (!sits_in_quantized_graph(node, node.inputs())) return edges;
  // Quantizing early changes nothing that quantizing late would keep, and it keeps the order for Max and Min.
  const Node* quantizer = only_quantizer(*node.output(0));
  const ElementType real = real_type(*node.input(0)->producer(), shapes);
  const bool can_quantize_early =
      quantizer && real_type(*quantizer, shapes) == real && is_integer(storage_type(*quantizer, shapes));
  if (can_quantize_early && edges.adopt(*quantizer)) return edges;
  const Node* dequantizer = common_dequantizer(node.inputs(), shapes);
  if (!dequantizer || !edges.adopt(*dequantizer)) edges.stay_float(kNoExactPair);
  return edges;
}

InnerEdges InnerEdges::of_arithmetic(Builder& builder, ShapeAnalysis& shapes) {
  InnerEdges edges(builder, shapes);
  if (sits_in_quantized_graph(builder.subject(), builder.subject().inputs())) {
    edges.stay_float("quantizing a partial result would change the total");
  }
  return edges;
}

bool InnerEdges::adopt(const Node& node) {
  if (!round_trips_exactly(node, shapes_)) return false;
  pattern_ = &node;
  zero_point_ = node.input(2);
  if (!node.input(2)) {
    // It is the zero point that gives QuantizeLinear its output type at every opset.
    zero_point_ = builder_.constant(implied_zero_point(node, storage_type(node, shapes_)), "zero_point");
  }
  return true;
}

void InnerEdges::stay_float(std::string_view cause) {
  builder_.add_caveat({"float-inner-edges", fmt::format("its new inner edges are not quantized: {}", cause)});
}

Operand InnerEdges::cross(Operand edge) {
  if (!pattern_) return edge;
  const auto convert = [&](std::string op, Operand input, std::string_view role) {
    const Operand output = builder_.fresh(role);
    builder_.add({.op = std::move(op),
                  .inputs = {input, pattern_->input(1), zero_point_},
                  .outputs = {output},
                  .domain = pattern_->op().domain});
    return output;
  };
  return convert("DequantizeLinear", convert("QuantizeLinear", edge, "quantized"), "dequantized");
}

}  // namespace onnx_rewrite
