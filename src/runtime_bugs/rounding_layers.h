// The layers whose data the optimizer rounds to 8 bits. packed_matmul.cpp has the bug.
#pragma once

#include <string>
#include <vector>

#include "ir/model.h"

namespace onnx_rewrite::runtime_bugs {

struct RoundingLayer {
  const Node* node;
  std::string weight_name;  ///< With its graph's path.
  TensorPtr weight;         ///< Null if the optimizer first computes it.
  bool has_weight_in_function;
  bool has_quantized_data;
  const Node* joined_add;  ///< If there is one, the layer rounds only once the two are kept apart.
};

/// A layer in a function comes once for each call.
std::vector<RoundingLayer> find_rounding_layers(const Model& model, bool has_target);

inline bool is_product(const Node* node) {
  return node && node->is_one_of({"MatMul", "Gemm"}) && node->input(0) && node->input(1);
}

}  // namespace onnx_rewrite::runtime_bugs
