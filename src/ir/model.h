#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory_resource>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ir/graph.h"

namespace onnx_rewrite {

/// A model-local function.
struct Function {
  const Operator* op = nullptr;
  Opsets opsets;
  const Graph* body = nullptr;
  std::vector<Attribute> defaults;  ///< The attributes that a caller may leave out.
  std::string extras;               ///< The FunctionProto's other fields, serialized.
  bool is_removed = false;
};

/// What a model says about itself. For reading only: the writer takes these from `Model::extras`.
struct ModelHeader {
  int64_t ir_version = 0;
  Opsets opsets;
  std::string producer;
  bool spells_default_domain = false;  ///< It says `ai.onnx` somewhere, in place of `""`.
};

class Model {
 public:
  explicit Model(ModelHeader header);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  const ModelHeader& header() const { return header_; }
  const Graph& graph() const { return graphs_.front(); }

  /// Without the removed ones.
  auto functions() const {
    return std::views::transform(functions_, [](const Function* each) -> const Function& { return *each; });
  }

  /// At every depth, removed ones included.
  const std::deque<Graph>& graphs() const { return graphs_; }

  /// The ModelProto without its graph and functions, serialized.
  const std::string& extras() const { return extras_; }
  void set_extras(std::string extras) { extras_ = std::move(extras); }

  /// Up to IR 3 every initializer is listed among its graph's inputs.
  bool lists_initializers_as_inputs() const { return header_.ir_version <= 3; }

  /// Null if nothing in the model has that identity.
  const Operator* find_operator(std::string_view domain, std::string_view name,
                                std::string_view overload = {}) const;

  /// Names that the model mentions but no value has, such as those of stray value_info entries.
  const std::vector<std::string_view>& reserved_names() const { return reserved_names_; }

  Graph& edit(const Graph& graph);
  Function& edit(const Function& function);

  /// For `src/io`, which also writes the import or the version into `extras`.
  void note_ir_version(int64_t version) { header_.ir_version = version; }
  void note_import(const std::string& domain, int64_t version) { header_.opsets[domain] = version; }

  Graph& add_graph(const Node* owner, const Function* function);
  Function& add_function(std::string_view domain, std::string_view name, std::string_view overload);

  /// Nothing that stays may call a function that goes.
  void remove_functions_if(const std::function<bool(const Function&)>& goes);

  const Operator& intern_operator(std::string_view domain, std::string_view name,
                                  std::string_view overload = {});
  void reserve_name(std::string_view name) { reserved_names_.push_back(keep(name)); }

  /// A copy that lives as long as the model.
  std::string_view keep(std::string_view text);
  std::pmr::memory_resource& memory() { return memory_; }

  /// Nodes lie side by side, and so do values, which lets the processor fetch ahead on a walk.
  std::pmr::memory_resource& node_memory() { return node_memory_; }
  std::pmr::memory_resource& value_memory() { return value_memory_; }

 private:
  using OperatorKey = std::tuple<std::string_view, std::string_view, std::string_view>;

  Operator& operator_entry(std::string_view domain, std::string_view name, std::string_view overload);

  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::monotonic_buffer_resource node_memory_;
  std::pmr::monotonic_buffer_resource value_memory_;
  ModelHeader header_;
  std::string extras_;
  std::map<OperatorKey, Operator> operators_;
  std::deque<Function> function_storage_;
  std::vector<Function*> functions_;
  std::deque<Graph> graphs_;
  std::vector<std::string_view> reserved_names_;
};

bool has_nested_graphs(const Model& model);

/// Visits a graph and then the graphs nested in it.
void for_each_graph(const Graph& graph, const std::function<void(const Graph&)>& visit);

/// Visits the main graph, every function body and every nested graph, each after the graphs around it.
void for_each_graph(const Model& model, const std::function<void(const Graph&)>& visit);

/// Visits a graph's own inputs, initializers and node outputs, each once.
void for_each_value(const Graph& graph, const std::function<void(const Value&)>& visit);

}  // namespace onnx_rewrite
