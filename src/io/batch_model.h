#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/node.h"

namespace onnx_rewrite {

struct BatchInput {
  const Value* value = nullptr;
  ElementType type = ElementType::kUndefined;
  bool is_sequence = false;
  TensorPtr embedded;  ///< If set, the model holds it and it is not fed.
};

/// Some nodes as a model of their own. Its values have new names, since they may come from several scopes.
struct BatchModel {
  std::string serialized;
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
};

/// The nodes are standard ones of one opset, in order, and have no subgraphs.
BatchModel export_batch(std::span<const Node* const> nodes, std::span<const BatchInput> inputs,
                        ValueList outputs);

}  // namespace onnx_rewrite
