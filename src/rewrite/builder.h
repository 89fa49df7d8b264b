#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/walk.h"
#include "ir/graph.h"
#include "rewrite/patch.h"

namespace onnx_rewrite {

/// Builds a patch that replaces a node. A `role` is the last part of a new value's name.
class Builder {
 public:
  explicit Builder(const Node& subject) : patch_{.subject = &subject, .removed = {&subject}} {}

  const Node& subject() const { return *patch_.subject; }

  /// Of the default domain, where the subject is: a function has its own.
  int64_t opset() const { return subject().graph().opset(); }

  /// Becomes an initializer, or a Constant node where the graph can have no initializers.
  Operand constant(TensorPtr tensor, std::string_view role);
  Operand integers(std::span<const int64_t> values, std::string_view role);
  Operand integer(int64_t value, std::string_view role);

  /// A value that a node added later has to produce.
  Operand fresh(std::string_view role, std::optional<StatedType> stated_type = std::nullopt);

  void add(NewNode node) { patch_.nodes.push_back(std::move(node)); }
  bool is_constant(const Operand& operand) const {
    return operand.fresh && patch_.values[*operand.fresh].constant;
  }
  size_t node_count() const { return patch_.nodes.size(); }

  /// Removes a further node of the subject's graph. Each output needs a new producer, or to lose its readers.
  void remove(const Node& node);

  /// Removes the node and returns a copy that replaces it, to be changed and added.
  NewNode clone_and_replace(const Node& node);

  /// Adds a standard node with one output.
  Operand call(std::string_view op, Operands inputs, std::vector<Attribute> attributes = {});

  Operand call(NewNode node);

  /// Turns an output of a removed node into an initializer.
  void make_initializer(const Value& value, TensorPtr tensor) {
    patch_.initializers.emplace_back(&value, std::move(tensor));
  }

  /// The same, or a Constant node where the graph has no initializers or the value is one of its outputs,
  /// which some back ends want a node to produce. Returns whether it became an initializer.
  bool make_constant(const Value& value, const TensorPtr& tensor);

  /// Lets the constants that lose their last reader go, even where IR 3 lists them as inputs.
  void replace_weights() { patch_.replaces_weights = true; }

  /// Makes `to` stand in for an output of a removed node.
  void redirect(const Value& from, const Value& to) { patch_.redirects.push_back({&from, &to}); }

  /// Moves what a subgraph of the subject holds to the subject's place. Its values may then stand in for
  /// others.
  void unwrap(const Graph& subgraph) { patch_.unwrapped = &subgraph; }

  void add_caveat(Reason reason) { patch_.caveats.push_back(std::move(reason)); }

  /// Notes that the rewrite is right only while this input keeps to its declared range.
  void assume(std::string_view input) { patch_.assumptions.emplace_back(input); }

  /// `description` completes a sentence about the subject, such as "became an initializer".
  Patch finish(std::string description);

 private:
  Patch patch_;
};

/// Removes the node, whose first output is `source`.
Patch bypass(const Node& node, const Value& source, std::string_view why = "it changes nothing");
/// For a node that reverses what `earlier` did.
Patch cancel(const Node& node, const Node& earlier);
/// Makes `replacement` the subject's successor, with its first output.
Patch replace_with(Builder& builder, NewNode replacement, std::string description);
std::string merged_with(const Node& earlier);

void erase_attribute(NewNode& node, std::string_view name);
void set_attribute(NewNode& node, std::string name, AttributeValue value);

}  // namespace onnx_rewrite
