// One node on its way from one opset to the next or the previous.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/shapes/shapes.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::opset {

using Integers = std::vector<int64_t>;

/// Why a node cannot take a step. One such node ends the whole conversion, so it is thrown.
class Unconvertible : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) {
  throw Unconvertible(fmt::format(cause, std::forward<Args>(args)...));
}

/// What lasts from step to step.
struct Knowledge {
  ShapeAnalysis& shapes;
  absl::flat_hash_set<const Value*> upsampled;  ///< Outputs of what was an Upsample, which never shrinks.
};

/// A rule reads the node as it was, and edits a copy. The graph has the new opset by then. Every question
/// that has no certain answer refuses.
class Conversion {
 public:
  Conversion(const Node& subject, Knowledge& known);

  bool has(std::string_view name) const { return node.attribute(name) != nullptr; }

  template <typename T>
  T attribute(std::string_view name, T fallback = {}) const {
    std::optional<T> value = node.attribute_or<T>(name, std::move(fallback));
    if (!value) refuse_attribute(name);
    return *std::move(value);
  }

  /// The same, and the copy loses it.
  template <typename T>
  T take(std::string_view name, T fallback = {}) {
    drop(name);
    return attribute<T>(name, std::move(fallback));
  }

  const Value& input(size_t index) const;
  const Facts& facts(size_t index) const { return knowledge.shapes.of(input(index)); }
  ElementType type(size_t index) const;
  int64_t rank(size_t index) const;
  Dim dim(size_t index, int64_t axis) const { return knowledge.shapes.dim(input(index), axis); }
  bool is_empty(size_t index) const;

  /// These two give nothing for an input that is not constant.
  std::optional<Integers> try_integers(size_t index) const;
  std::optional<std::vector<double>> try_numbers(size_t index) const;

  /// `role` is what the older opset calls the attribute.
  Integers integers(size_t index, std::string_view role) const;
  std::vector<double> numbers(size_t index, std::string_view role) const;

  /// Counted from the front of the first input.
  int64_t from_front(int64_t axis) const;

  void set(std::string name, AttributeValue value);
  void drop(std::string_view name);
  void set_input(size_t index, Operand operand);
  void keep_inputs(size_t count);
  void keep_outputs(size_t count);

  /// Makes the copy another operator.
  void rename(std::string op);

  /// The same, with only these operands.
  void become(std::string op, Operands inputs, std::vector<Attribute> attributes = {});

  /// Appends a node that reads the result so far, and then `others`.
  void then(std::string op, const Operands& others, std::vector<Attribute> attributes = {});

  /// Turns the node's output into an initializer.
  void become_initializer(TensorPtr tensor);

  /// A constant of a floating type.
  Operand scalar(double number, ElementType element, std::string_view role);

  /// A list with the size of one axis of an input, which a negative `axis` counts from the end.
  Operand size_of(size_t index, int64_t axis);

  const NewNode& copy() const { return copy_; }

  /// Nothing if the node stays as it is.
  std::optional<Patch> finish(std::string description);

  const Node& node;
  Knowledge& knowledge;
  Builder builder;

 private:
  [[noreturn]] void refuse_attribute(std::string_view name) const;
  [[noreturn]] void refuse_variable(size_t index, std::string_view role) const;

  NewNode copy_;
  bool is_changed_ = false;
};

}  // namespace onnx_rewrite::opset
