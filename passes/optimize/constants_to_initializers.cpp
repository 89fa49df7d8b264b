// A Constant node becomes an initializer of the same name, which is where back ends look for weights.
//
//   k = Constant<value = float[2] {1, 2}>()   =>   initializer k
//
// A function has no initializers, so its Constants are no candidates.
#include <fmt/ranges.h>

#include "analysis/constants/constants.h"
#include "rewrite/apply/obstacles.h"
#include "rewrite/builder.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace {

Outcome constants_to_initializers(const Node& node, Context& /*context*/) {
  if (node.graph().function()) return kNotACandidate;
  const Value* value = node.output(0);
  if (value && value->is_graph_output()) {
    return decline("graph-output",
                   "it is an output of its graph, which some back ends want a node to produce");
  }
  if (!can_have_initializers(node.graph())) {
    return decline("old-ir-subgraph", "up to IR 3 an initializer would be one more input of its subgraph");
  }
  const auto sparse = node.attribute_or<SparseTensorPtr>("sparse_value", nullptr).value_or(nullptr);
  if (sparse && is_too_large_to_densify(*sparse)) {
    return decline("sparse-too-large", "its sparse value of [{}] would take more than {} MiB as a dense one",
                   fmt::join(sparse->dims, ","), kMaxDensifiedBytes >> 20);
  }
  const TensorPtr tensor = constant_of(value);
  if (!tensor) return decline("malformed", "it does not hold one value that can be read");

  Builder builder(node);
  if (value->uses().empty()) return builder.finish("was dropped, since nothing reads it");
  builder.make_initializer(*value, tensor);
  return builder.finish("became an initializer");
}

}  // namespace

Pass constants_to_initializers_pass() {
  return with_one_rule({.name = "constants-to-initializers",
                        .summary = "Turn Constant nodes into initializers",
                        .enabled_by = EnabledBy::kDefault},
                       constants_to_initializers, {"Constant"});
}

}  // namespace onnx_rewrite
