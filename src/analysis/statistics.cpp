#include "analysis/statistics.h"

namespace onnx_rewrite {
namespace {

uint64_t stored_size(const SparseTensor& sparse) {
  return sparse.values->byte_size() + (sparse.indices ? sparse.indices->byte_size() : 0);
}

uint64_t constant_size(const Node& node) {
  uint64_t size = 0;
  for (const Attribute& attribute : node.attributes()) {
    if (const auto* tensor = attribute.as<TensorPtr>()) size += (*tensor)->byte_size();
    if (const auto* sparse = attribute.as<SparseTensorPtr>()) size += stored_size(**sparse);
  }
  return size;
}

}  // namespace

Statistics measure(const Model& model) {
  Statistics statistics;
  std::map<const Operator*, int64_t> counts;
  for_each_graph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      ++statistics.nodes;
      ++counts[&node.op()];
      if (node.is("Constant")) statistics.weight_bytes += constant_size(node);
    }
    for (const Value* value : graph.initializers()) {
      if (value->is_removed()) continue;
      ++statistics.initializers;
      statistics.weight_bytes += value->initializer() ? value->initializer()->byte_size()
                                                      : stored_size(*value->sparse_initializer());
    }
  });
  for (const auto& [op, count] : counts) statistics.operators[op->qualified_name()] += count;
  return statistics;
}

}  // namespace onnx_rewrite
