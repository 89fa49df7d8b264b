#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "ir/model.h"
#include "ir/names.h"
#include "rewrite/pass.h"
#include "rewrite/patch.h"

namespace onnx_rewrite {

/// The only code that edits a graph on behalf of a pass.
class Applier {
 public:
  explicit Applier(Model& model) : model_(model) {}

  /// Also removes the nodes and initializers that only the removed nodes were reading. Returns the new nodes.
  std::vector<const Node*> apply(const Patch& patch);

  NameAllocator& names();

 private:
  using ConstantKey = std::tuple<const Graph*, ElementType, Dims, std::string>;
  using WeightKey = std::tuple<const Graph*, ElementType, Dims, const Bytes*>;

  const Value& add_value(Graph& graph, const NewValue& value);
  const Value& add_weight(Graph& graph, const NewValue& value);
  const Value& add_constant(Graph& graph, const NewValue& value);
  void add_constant_node(Graph& graph, const Value& value, Attribute content);
  void set_initializer(Graph& graph, const Value& value, TensorPtr tensor);
  const Node& add_node(const Patch& patch, const NewNode& node, ValueList fresh_values);
  void unwrap(const Graph& subgraph);
  void adopt_initializer(Graph& graph, const Value& value);
  void rename_repeated(const Graph& subgraph);
  void redirect_all(const Patch& patch);
  void remove_orphans(const Patch& patch, std::vector<const Value*> suspects);

  Model& model_;
  std::optional<NameAllocator> names_;  // Made on first use, since it reads every name of the model.
  std::map<ConstantKey, const Value*> shared_constants_;
  std::map<WeightKey, const Value*> shared_weights_;
  // How often the model had each name when the first subgraph was unwrapped. Later names are unique.
  std::unordered_map<std::string_view, int> value_name_counts_;
  std::unordered_map<std::string_view, int> node_name_counts_;
};

/// The nodes that go if the patch is applied: those that it removes, and then those that only they were
/// reading. The search ends once it has `plenty`, and does not look behind a node for which `is_last` holds.
std::vector<const Node*> nodes_gone_with(const Patch& patch, size_t plenty = SIZE_MAX,
                                         bool (*is_last)(const Node&) = nullptr);

}  // namespace onnx_rewrite
