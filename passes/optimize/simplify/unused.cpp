#include "passes/optimize/simplify/unused.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/constants/equal_tensors.h"
#include "analysis/functions.h"
#include "analysis/quantization.h"
#include "ir/model.h"
#include "rewrite/apply/redirect.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite {
namespace {

/// Each after those of the graphs around it.
std::vector<const Value*> fixed_initializers(const Model& model) {
  std::vector<const Value*> values;
  for_each_graph(model, [&](const Graph& graph) {
    for (const Value* value : graph.initializers()) {
      if (!value->is_removed() && !is_overridable(*value)) values.push_back(value);
    }
  });
  return values;
}

void drop_initializer(Model& model, const Value& value, std::string detail, PassReport& report) {
  report.applied.push_back({.node = std::string(value.name()),
                            .op = "initializer",
                            .graph = graph_path(value.graph()),
                            .detail = std::move(detail)});
  model.edit(value.graph()).remove(value);
}

/// ONNX's shape inference reads sizes and axes only from the node's own graph, so small tensors stay there.
const Value* find_visible(const std::map<const Graph*, const Value*>& kept, const Value& value) {
  constexpr uint64_t kLargestKeptLocal = 1024;
  const bool stays_local = value.initializer()->byte_size() <= kLargestKeptLocal;
  for (const Graph* scope = &value.graph(); scope; scope = stays_local ? nullptr : scope->parent()) {
    if (const auto found = kept.find(scope); found != kept.end()) return found->second;
  }
  return nullptr;
}

}  // namespace

void remove_unused_initializers(Model& model, PassReport& report) {
  for (const Value* value : fixed_initializers(model)) {
    if (value->uses().empty()) drop_initializer(model, *value, "was dropped, since nothing reads it", report);
  }
}

void merge_equal_initializers(Model& model, PassReport& report) {
  std::vector<const Value*> values = fixed_initializers(model);
  std::erase_if(values, [](const Value* value) {
    return !value->initializer() || runtime_bugs::is_packable_operand(*value);
  });
  std::vector<TensorPtr> tensors(values.size());
  std::ranges::transform(values, tensors.begin(), &Value::initializer);
  for (const std::vector<size_t>& group : group_equal_tensors(tensors)) {
    std::map<const Graph*, const Value*> kept;
    for (const size_t index : group) {
      const Value& value = *values[index];
      const Value* twin = find_visible(kept, value);
      if (!twin) kept[&value.graph()] = &value;
      if (!twin || has_fixed_reader(value) || are_dequantized_apart(value, *twin)) continue;
      move_readers(model, value, *twin);
      drop_initializer(model, value,
                       fmt::format("was merged with '{}', which has the same bits", twin->name()), report);
    }
  }
}

void remove_unused_functions(Model& model, PassReport& report) {
  const std::set<const Function*> unused = uncalled_functions(model);
  for (const Function& function : model.functions()) {
    if (!unused.contains(&function)) continue;
    report.applied.push_back({.node = function.op->qualified_name(),
                              .op = "function",
                              .detail = "was dropped, since nothing calls it"});
  }
  model.remove_functions_if([&](const Function& function) { return unused.contains(&function); });
}

}  // namespace onnx_rewrite
