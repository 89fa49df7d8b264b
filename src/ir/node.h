// Nodes and the values between them. Their graph makes and edits both.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/attribute.h"
#include "ir/declaration.h"
#include "ir/operator.h"
#include "ir/tensor.h"

namespace onnx_rewrite {

class Graph;
class Node;

/// One read of a value, from its own graph or from a nested one.
struct Use {
  const Node* node;  ///< Null if the reader is a graph output, or something that refers to it by name.
  uint32_t index;    ///< Which input of the node.
};

class Value {
 public:
  Value(const Graph& graph, std::string_view name, std::pmr::memory_resource* memory);

  /// Counts up as values are made, through all models.
  uint64_t id() const { return id_; }

  std::string_view name() const { return name_; }
  const Graph& graph() const { return *graph_; }

  /// Null for graph inputs and initializers.
  const Node* producer() const { return producer_; }

  /// Every reader, in no particular order.
  std::span<const Use> uses() const { return uses_; }

  const TensorPtr& initializer() const { return initializer_; }
  const SparseTensor* sparse_initializer() const { return sparse_initializer_; }
  bool is_stored() const { return initializer_ || sparse_initializer_; }

  /// Its entry among the graph's inputs, else one among the outputs or value_info, else null.
  const Declaration* declaration() const { return declaration_; }

  bool is_graph_input() const { return is_graph_input_; }
  bool is_graph_output() const { return is_graph_output_; }

  /// An input entry that a rewrite added because IR 3 wants one for each initializer.
  bool is_added_input() const { return is_added_input_; }

  /// The model's training steps may assign to it.
  bool is_trainable() const { return is_trainable_; }
  bool is_removed() const { return is_removed_; }

 private:
  friend class Graph;

  uint64_t id_;
  std::string_view name_;
  const Graph* graph_;
  const Node* producer_ = nullptr;
  std::pmr::vector<Use> uses_;
  TensorPtr initializer_;
  const SparseTensor* sparse_initializer_ = nullptr;
  const Declaration* declaration_ = nullptr;
  bool is_graph_input_ = false;
  bool is_graph_output_ = false;
  bool is_added_input_ = false;
  bool is_trainable_ = false;
  bool is_removed_ = false;
};

using ValueList = std::span<const Value* const>;

/// False for an omitted output.
inline bool is_read(const Value* value) { return value && !value->uses().empty(); }

class Node {
 public:
  Node(const Graph& graph, const Operator& op) : graph_(&graph), op_(&op) {}

  const Graph& graph() const { return *graph_; }
  const Operator& op() const { return *op_; }

  /// Its operator's version is newer than the rules, so they must not take it for the operator they know.
  bool is_too_new() const { return is_too_new_; }

  /// Whether this is a standard operator, in a version that the rules were written for.
  bool is_standard() const { return op_->is_standard() && !is_too_new_; }

  /// Whether this is that standard operator, and no namesake or later version.
  bool is(std::string_view standard_op) const { return op_->name == standard_op && is_standard(); }
  bool is_one_of(std::initializer_list<std::string_view> standard_ops) const;

  std::string_view name() const { return name_; }

  /// What to call it in a message: its name, or else its first output's.
  std::string_view label() const;

  /// An omitted optional input or output is null.
  ValueList inputs() const { return inputs_; }
  ValueList outputs() const { return outputs_; }
  const Value* input(size_t index) const { return index < inputs_.size() ? inputs_[index] : nullptr; }
  const Value* output(size_t index) const { return index < outputs_.size() ? outputs_[index] : nullptr; }

  const std::vector<Attribute>& attributes() const { return attributes_; }
  const Attribute* attribute(std::string_view attribute_name) const;

  /// `fallback` if the attribute is absent. Nothing if it is a reference, or of another kind.
  template <typename T>
  std::optional<T> attribute_or(std::string_view attribute_name, T fallback) const {
    const Attribute* found = attribute(attribute_name);
    if (!found) return fallback;
    const T* value = found->as<T>();
    return value ? std::optional<T>(*value) : std::nullopt;
  }

  std::vector<const Graph*> subgraphs() const;

  /// The NodeProto's other fields, serialized: doc string, metadata, unknown fields.
  std::string_view extras() const { return extras_; }

  /// The following node of the graph. A removed node still points at the one that followed it.
  const Node* next() const { return next_; }

  /// Never decreases along the graph. Nodes that were inserted at one place share a position.
  uint32_t position() const { return position_; }
  bool is_removed() const { return is_removed_; }

 private:
  friend class Graph;

  // What every walk reads comes first, to share a cache line.
  const Graph* graph_;
  const Operator* op_;
  Node* next_ = nullptr;
  uint32_t position_ = 0;
  bool is_too_new_ = false;
  bool is_removed_ = false;
  std::string_view name_;
  std::string_view extras_;
  std::span<const Value*> inputs_;
  std::span<const Value*> outputs_;
  uint32_t* use_slots_ = nullptr;  // Where each input lists this read, so that unlinking is O(1).
  std::vector<Attribute> attributes_;
  Node* previous_ = nullptr;
};

}  // namespace onnx_rewrite
