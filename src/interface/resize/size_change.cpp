#include "interface/resize/size_change.h"

#include <fmt/format.h>

#include <algorithm>

#include "fail.h"
#include "ir/model.h"

namespace onnx_rewrite {

bool SizeChange::has_first_axis() const { return std::ranges::count(axes, size_t{0}, &ValueAxis::axis) > 0; }

std::string stated_text(const StatedDim& dim) {
  return dim.symbol.empty() ? fmt::to_string(dim.size.value_or(-1)) : dim.symbol;
}

void fail_change(const SizeChange& change, const Node& node, std::string_view cause) {
  const ValueAxis& first = change.axes.front();
  fail(ErrorKind::kUnreadableInput,
       "--input-shape: axis {} of '{}' cannot change from {} to {}, since the {} node '{}' {}. Keep the "
       "size, or "
       "export the model again with the one that you need",
       first.axis, first.value->name(), change.old_size, stated_text(change.size), node.op().qualified_name(),
       node.label(), cause);
}

std::string cause_by_operator(const Node& node, std::string_view otherwise) {
  if (!node.subgraphs().empty()) return "has subgraphs, which the axis is not followed into";
  if (node.op().function) return "calls a function that is not inlined";
  return std::string(node.is_standard() ? otherwise : "is an operator whose use of that axis is not known");
}

void state_dims(Model& model, const std::map<const Value*, std::pair<size_t, StatedDim>>& dims) {
  Graph& graph = model.edit(model.graph());
  for (const auto* entries : {&graph.inputs(), &graph.outputs(), &graph.value_info()}) {
    for (const Declaration& entry : *entries) {
      const auto found = dims.find(entry.value);
      if (found == dims.end() || !entry.type || !entry.type->shape) continue;
      const auto& [axis, dim] = found->second;
      StatedType type = *entry.type;
      if (axis < type.shape->size()) (*type.shape)[axis] = dim;
      graph.set_stated_type(entry, std::move(type));
    }
  }
}

}  // namespace onnx_rewrite
