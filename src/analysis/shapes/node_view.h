#pragma once

#include <exception>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/shapes/facts.h"
#include "ir/node.h"

namespace onnx_rewrite {

/// Ends a rule that lacks a fact, or finds its node malformed. What the rule has set until then stands.
struct NotKnown : std::exception {};

inline void require(bool condition) {
  if (!condition) throw NotKnown();
}

/// A negative axis counts from the end.
size_t normalized_axis(int64_t axis, size_t rank);

/// Pairs of different expressions that the graph treats as one size.
using DimEqualities = std::vector<std::pair<Dim, Dim>>;

/// A node as an inference rule sees it: facts in place of inputs, and attributes with references resolved.
/// An accessor that returns no optional throws `NotKnown` where it has no answer.
class NodeView {
 public:
  NodeView(const Node& node, std::vector<const Facts*> inputs, std::vector<Attribute> attributes,
           DimEqualities& dim_equalities);

  const Node& node() const { return node_; }
  int64_t opset() const;

  size_t input_count() const { return inputs_.size(); }
  bool has_input(size_t index) const { return index < inputs_.size() && inputs_[index]; }
  const Facts& input(size_t index) const;
  const Shape& shape(size_t index) const;
  const Dim& dim(size_t index, int64_t axis) const {
    return shape(index)[normalized_axis(axis, shape(index).size())];
  }

  /// The elements of a small input, even if only their count is known.
  std::vector<Dim> contents(size_t index) const;
  Dim scalar(size_t index) const;
  std::vector<int64_t> numbers(size_t index) const;

  /// A list that is an attribute in early opsets and an input in later ones. Nothing if it is left out.
  std::optional<std::vector<Dim>> list(std::string_view name, size_t index) const;

  /// The list `axes`, normalized. All axes if it is left out.
  std::vector<size_t> axes(size_t index, size_t rank) const;

  const std::vector<Attribute>& attributes() const { return attributes_; }

  template <typename T>
  const T* find_attribute(std::string_view name) const {
    for (const Attribute& attribute : attributes_) {
      if (attribute.name == name) return attribute.as<T>();
    }
    return nullptr;
  }

  template <typename T>
  T attribute(std::string_view name, const T& fallback) const {
    const T* value = find_attribute<T>(name);
    return value ? *value : fallback;
  }

  int64_t integer(std::string_view name, int64_t fallback) const { return attribute(name, fallback); }

  /// Starts with what ONNX's inference found.
  Facts& output(size_t index = 0);
  std::vector<Facts>& outputs() { return outputs_; }

  /// Overrules ONNX's inference in each dimension that is known here. Where both have a number and the
  /// two differ, it becomes unknown: ours would fail the full check, and theirs would be wrong.
  void set_shape(Shape shape, size_t index = 0);

  /// The better known of two sizes that the operator requires to be equal.
  Dim agree(const Dim& a, const Dim& b);
  Shape broadcast(std::span<const Dim> a, std::span<const Dim> b);

 private:
  void note_meeting(const Dim& a, const Dim& b);

  const Node& node_;
  std::vector<const Facts*> inputs_;
  std::vector<Attribute> attributes_;
  std::vector<Facts> outputs_;
  DimEqualities& dim_equalities_;
};

}  // namespace onnx_rewrite
