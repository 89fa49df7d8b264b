#pragma once

#include <cstddef>
#include <deque>
#include <iterator>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

#include "ir/node.h"

namespace onnx_rewrite {

class Model;

/// A graph's nodes in order. Nodes may be inserted and removed on the way.
class NodeRange {
 public:
  struct Iterator {
    using value_type = Node;
    using difference_type = std::ptrdiff_t;

    const Node* node = nullptr;

    const Node& operator*() const { return *node; }
    Iterator& operator++();
    Iterator operator++(int);
    bool operator==(const Iterator&) const = default;
  };

  explicit NodeRange(const Node* first) : first_(first) {}

  Iterator begin() const { return {first_}; }
  static Iterator end() { return {}; }

 private:
  const Node* first_;
};

/// The main graph, the body of an If, Loop or Scan, or the body of a function.
///
/// Everything that a graph hands out is const, so holding a non-const Graph is the right to edit.
/// The loader and the patch applier do; passes do not. Objects live as long as the model.
class Graph {
 public:
  Graph(Model& model, const Node* owner, const Function* function);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  const Model& model() const { return model_; }

  /// The node that has this graph as an attribute, and that node's graph. Null at the top.
  const Node* owner() const { return owner_; }
  const Graph* parent() const { return owner_ ? &owner_->graph() : nullptr; }

  /// The function that this graph is the body of, or is nested in.
  const Function* function() const { return function_; }
  bool is_main() const { return !owner_ && !function_; }
  bool is_removed() const { return owner_ && (owner_->is_removed() || parent()->is_removed()); }

  const Opsets& opsets() const;

  /// Zero if the domain is not imported.
  int64_t opset(std::string_view domain = {}) const;

  NodeRange nodes() const { return NodeRange(first_); }

  /// At least the number of its values.
  size_t value_capacity() const { return value_storage_.size(); }

  /// These four lists keep the entries of removed values. Check `Value::is_removed`.
  const std::deque<Declaration>& inputs() const { return inputs_; }
  const std::deque<Declaration>& outputs() const { return outputs_; }
  const std::deque<Declaration>& value_info() const { return value_info_; }
  const std::vector<const Value*>& initializers() const { return initializers_; }

  /// The GraphProto's other fields, serialized.
  const std::string& extras() const { return extras_; }
  void set_extras(std::string extras) { extras_ = std::move(extras); }

  const Value& add_value(std::string_view name);
  void rename(const Value& value, std::string_view name);
  void rename(const Node& node, std::string_view name);
  void set_extras(const Node& node, std::string_view extras);
  /// After the opset has changed, decides anew which nodes are too new for the rules.
  void review_versions();
  void add_input(Declaration input);
  void add_output(Declaration output);
  void add_value_info(Declaration info);
  /// Each replaces the whole list. A value that leaves it stays in the graph.
  void set_inputs(std::vector<Declaration> inputs);
  void set_outputs(std::vector<Declaration> outputs);

  /// Changes the type in one of this graph's inputs, outputs or value_info.
  void set_stated_type(const Declaration& entry, StatedType type);
  void set_encoded(const Declaration& entry, std::string encoded);

  void set_initializer(const Value& value, TensorPtr tensor);
  void set_initializer(const Value& value, SparseTensorPtr tensor);
  void replace_initializer(const Value& value, TensorPtr tensor);

  /// Lists an initializer among the inputs, as IR 3 demands.
  void list_as_input(const Value& value);

  /// Records a reader that knows the value by name only, so that no rewrite drops it.
  void pin(const Value& value, bool trainable);

  /// The value must have no uses and no producer.
  void remove(const Value& value);

  /// Adds a node that reads nothing yet, before `successor` or else at the end.
  const Node& add_node(const Operator& op, std::string_view name, std::string_view extras, ValueList outputs,
                       const Node* successor = nullptr);
  void connect(const Node& node, ValueList inputs, std::vector<Attribute> attributes);

  /// Makes the node read `value` in place of one of its inputs.
  void set_input(const Node& node, uint32_t index, const Value& value);

  /// Makes the producer of `value` produce `replacement` instead, which has no producer yet.
  void replace_output(const Value& value, const Value& replacement);

  /// Moves a node before `successor`, or else to the end.
  void move(const Node& node, const Node* successor);

  /// Takes over a node and its outputs from a subgraph that is about to go, and puts it before `successor`.
  void adopt(const Node& node, const Node* successor);

  /// Takes over a value from such a subgraph. It comes without its initializer and its declaration.
  void adopt(const Value& value);

  /// The node's outputs stay, without a producer: give them a new one, or remove them.
  /// Its subgraphs go with it.
  void remove(const Node& node);

 private:
  Value& edit(const Value& value);
  Node& edit(const Node& node);
  void link(Node& node, const Node* successor);
  void unlink(Node& node);
  static void drop_uses(const Node& node);
  static void drop_use(const Node& node, size_t index);
  static void drop_nameless_use(const Value& value);
  static void erase_use(const Value& value, uint32_t slot);

  Model& model_;
  const Node* owner_;
  const Function* function_;
  std::pmr::deque<Node> node_storage_;
  std::pmr::deque<Value> value_storage_;
  Node* first_ = nullptr;
  Node* last_ = nullptr;
  std::deque<Declaration> inputs_;
  std::deque<Declaration> outputs_;
  std::deque<Declaration> value_info_;
  std::vector<const Value*> initializers_;
  std::vector<SparseTensorPtr> sparse_tensors_;
  std::string extras_;
};

}  // namespace onnx_rewrite
