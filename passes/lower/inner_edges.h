#pragma once

#include "rewrite/builder.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {

/// A back end runs a node quantized only if DequantizeLinear is right before it and QuantizeLinear right
/// after. When such a node becomes several, this gives each edge between them a pair that changes no
/// result. Where there is no such pair, the edges stay float and the patch gets a caveat.
class InnerEdges {
 public:
  /// For a subject whose outputs hold elements of its first input.
  static InnerEdges of_parts(Builder& builder, ShapeAnalysis& shapes);

  /// For a subject whose output holds elements of its inputs.
  static InnerEdges of_selection(Builder& builder, ShapeAnalysis& shapes);

  /// For a subject that computes new numbers, which a pair would round.
  static InnerEdges of_arithmetic(Builder& builder, ShapeAnalysis& shapes);

  /// What the next node of the tree reads in place of `edge`.
  Operand cross(Operand edge);

 private:
  InnerEdges(Builder& builder, ShapeAnalysis& shapes) : builder_(builder), shapes_(shapes) {}

  bool adopt(const Node& node);
  void stay_float(std::string_view cause);

  Builder& builder_;
  ShapeAnalysis& shapes_;
  const Node* pattern_ = nullptr;  // The node whose scale and zero point the pairs take.
  Operand zero_point_;
};

}  // namespace onnx_rewrite
