#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/encoded_model.h"
#include "io/proto/messages.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// A model as ONNX's own messages, at a size that follows the graph and not the weights. In place of
/// large tensor N stands an external one at the location `#N`, which ONNX's checker does not open.
struct Skeleton {
  ArenaModel proto;
  std::vector<DetachedTensor> detached;
};

Skeleton export_skeleton(const Model& model);

/// Some nodes of the main graph, and what makes a graph of them.
struct GraphPart {
  std::vector<const Node*> nodes;
  std::vector<const Value*> initializers;
  std::vector<Declaration> inputs;
  std::vector<Declaration> outputs;
  std::vector<Declaration> value_info;
};

/// With the part as the main graph.
Skeleton export_skeleton(const Model& model, const GraphPart& part);

/// With all its numbers.
void export_tensor(const Tensor& tensor, onnx::TensorProto& proto);
void export_attribute(const Attribute& attribute, onnx::AttributeProto& proto);

/// N, if this is the stand-in for detached tensor N.
std::optional<size_t> detached_index(const onnx::TensorProto& proto);

void set_external_data(onnx::TensorProto& proto, const std::string& key, const std::string& value);

}  // namespace onnx_rewrite
