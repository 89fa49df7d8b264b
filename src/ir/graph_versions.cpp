#include "ir/graph.h"
#include "ir/operator_versions.h"

namespace onnx_rewrite {

void Graph::review_versions() {
  for (Node* node = first_; node; node = node->next_)
    node->is_too_new_ = is_newer_than_rules(node->op(), opset(node->op().domain));
}

}  // namespace onnx_rewrite
