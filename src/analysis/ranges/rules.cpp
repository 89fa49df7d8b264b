#include "analysis/ranges/rules.h"

#include "ir/model.h"

namespace onnx_rewrite {

Bounds through_double(const Bounds& bounds) {
  return bounds.magnitude() <= Int128{1} << 53 ? bounds : Bounds();
}

Bounds fold_inputs(const RangeQuery& query, Bounds (*combine)(const Bounds&, const Bounds&)) {
  Bounds result = query.input(0);
  for (size_t i = 1; i < query.node.inputs().size(); ++i) result = combine(result, query.input(i));
  return result;
}

Bounds of_graph_output(const RangeQuery& query, const Graph& graph) {
  return query.output < graph.outputs().size() ? query.bounds_of(graph.outputs()[query.output].value)
                                               : Bounds();
}

Bounds apply_range_rule(RangeQuery& query) {
  static const RangeRules rules = [] {
    RangeRules all;
    add_movement_ranges(all);
    add_size_ranges(all);
    add_arithmetic_ranges(all);
    add_reduction_ranges(all);
    return all;
  }();
  const Operator& op = query.node.op();
  if (op.function) return of_graph_output(query, *op.function->body);
  const auto rule = rules.by_operator.find(op.name);
  return query.node.is_standard() && rule != rules.by_operator.end() ? rule->second(query) : Bounds();
}

}  // namespace onnx_rewrite
