#include "ir/names.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

namespace onnx_rewrite {

class NameAllocator::Pool {
 public:
  explicit Pool(Model& model) : model_(model) {}

  void expect(size_t count) { taken_.reserve(count); }
  void reserve(std::string_view name) { taken_.insert(name); }

  std::string_view allocate(std::string_view hint) {
    std::string name(hint);
    if (taken_.contains(name)) {
      int& suffix = last_suffix_.try_emplace(name, 1).first->second;
      while (taken_.contains(name)) name = fmt::format("{}_{}", hint, ++suffix);
    }
    return *taken_.insert(model_.keep(name)).first;
  }

 private:
  Model& model_;
  absl::flat_hash_set<std::string_view> taken_;
  absl::flat_hash_map<std::string, int> last_suffix_;
};

NameAllocator::NameAllocator(Model& model)
    : values_(std::make_unique<Pool>(model)), nodes_(std::make_unique<Pool>(model)) {
  values_->expect(model.graph().value_capacity());
  for (const std::string_view name : model.reserved_names()) values_->reserve(name);
  for_each_graph(model, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) { values_->reserve(value.name()); });
    for (const Node& node : graph.nodes()) {
      if (!node.name().empty()) nodes_->reserve(node.name());
    }
  });
}

NameAllocator::~NameAllocator() = default;

std::string_view NameAllocator::value_name(std::string_view hint) { return values_->allocate(hint); }

std::string_view NameAllocator::node_name(std::string_view hint) { return nodes_->allocate(hint); }

void rename_shadowing_values(Model& model, NameAllocator& names) {
  absl::flat_hash_map<const Graph*, absl::flat_hash_set<std::string_view>> names_in;
  const auto defines = [&](const Graph& graph, std::string_view name) {
    auto [entry, is_new] = names_in.try_emplace(&graph);
    auto& defined = entry->second;
    if (is_new) for_each_value(graph, [&](const Value& value) { defined.insert(value.name()); });
    return defined.contains(name);
  };
  for_each_graph(model, [&](const Graph& graph) {
    if (!graph.parent()) return;
    for_each_value(graph, [&](const Value& value) {
      const Graph* outer = graph.parent();
      while (outer && !defines(*outer, value.name())) outer = outer->parent();
      if (outer) model.edit(graph).rename(value, names.value_name(value.name()));
    });
  });
}

}  // namespace onnx_rewrite
