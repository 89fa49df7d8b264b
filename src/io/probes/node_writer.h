#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "io/proto/skeleton.h"

namespace onnx_rewrite {

/// Adds nodes at the end of an exported graph.
class NodeWriter {
 public:
  std::string new_name() { return fmt::format("onnx-rewrite probe {}", names_++); }

  /// Returns the name of its output.
  std::string call(const std::string& op, const std::vector<std::string>& inputs, onnx::GraphProto& graph,
                   const std::vector<Attribute>& attributes = {}) {
    onnx::NodeProto& node = *graph.add_node();
    node.set_op_type(op);
    node.mutable_input()->Add(inputs.begin(), inputs.end());
    node.add_output(new_name());
    for (const Attribute& attribute : attributes) export_attribute(attribute, *node.add_attribute());
    return node.output(0);
  }

  std::string constant(float number, onnx::GraphProto& graph) {
    return call("Constant", {}, graph, {{"value", make_float_tensor({}, {&number, 1})}});
  }

 private:
  size_t names_ = 0;
};

}  // namespace onnx_rewrite
