#include "analysis/propagation.h"

#include <algorithm>
#include <set>
#include <vector>

#include "analysis/constants.h"
#include "analysis/quantization.h"
#include "ir/model.h"

namespace onnx_rewrite {

bool is_propagated(const Node& node) {
  const auto is_one_fixed_number = [](const Value* value) {
    const TensorPtr tensor = constant_of(value);
    return tensor && tensor->bytes && tensor->element_count() == 1;
  };
  return is_one_fixed_number(node.input(1)) && (!node.input(2) || is_one_fixed_number(node.input(2)));
}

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

}  // namespace onnx_rewrite
