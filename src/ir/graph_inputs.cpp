#include <iterator>
#include <utility>

#include "ir/graph.h"

namespace onnx_rewrite {

void Graph::set_inputs(std::vector<Declaration> inputs) {
  for (const Declaration& input : inputs_) {
    Value& value = edit(*input.value);
    value.is_graph_input_ = false;
    value.declaration_ = nullptr;
  }
  inputs_.clear();
  for (Declaration& input : inputs) add_input(std::move(input));
}

}  // namespace onnx_rewrite
