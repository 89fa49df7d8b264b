// What a lowering rule in C++ works with. A question without a certain answer ends the rule with a refusal,
// so that the rule itself reads as the mathematics.
#pragma once

#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/operators/axes.h"
#include "ops/slice.h"
#include "rewrite/builder.h"
#include "rewrite/refusals.h"
#include "rewrite/rule.h"

namespace onnx_rewrite::lower {

/// A number, times the lengths of some axes that are known only at run time.
struct Extent {
  Extent(int64_t number = 1) : factor(number) {}

  bool is_static() const { return axes.empty(); }

  int64_t factor;
  std::vector<std::pair<Operand, int64_t>> axes;
};

using Extents = std::vector<Extent>;

Extent operator*(Extent a, const Extent& b);
Extent product(std::span<const Extent> extents);

struct Declined : std::runtime_error {
  explicit Declined(const Refusal& refusal) : std::runtime_error(refusal.detail), code(refusal.code) {}
  std::string code;
};

template <typename... Args>
[[noreturn]] void refuse(std::string_view code, fmt::format_string<Args...> detail, Args&&... args) {
  throw Declined(decline(code, detail, std::forward<Args>(args)...));
}

/// Without outputs.
NewNode copy_of(const Node& node);

class Replacement : public Builder {
 public:
  Replacement(const Node& subject, Context& rule_context);

  // Reading.

  /// Whether the target rejects the node under that finding code, or as that form.
  bool is_rejected_for(std::string_view code_or_form) const;
  const Value& input(size_t index) const;
  ElementType type(const Value& value) const;
  int64_t rank(const Value& value) const;
  /// Counted from the front of the first input.
  int64_t from_front(int64_t axis) const;
  int64_t length(const Value& value, int64_t axis) const;
  Dims dims(const Value& value) const;
  Extent extent(const Value& value, int64_t axis) const;
  Extents extents(const Value& value) const;
  [[noreturn]] void refuse_dynamic(const Value& value, int64_t axis) const;
  /// That of the first input, or float for float16, in which squares and long sums overflow.
  ElementType wide_type() const;
  void require_opset(int64_t first) const;

  template <typename T>
  T attribute(std::string_view name, T fallback = {}) const {
    std::optional<T> value = node.attribute_or<T>(name, std::move(fallback));
    if (!value) throw Declined(depends_on_caller(name));
    return *std::move(value);
  }

  // Writing.

  Operand scalar(double number, ElementType element);
  Operand scalar(std::integral auto number, ElementType element) {
    return scalar(static_cast<double>(number), element);
  }
  Operand list(const std::vector<double>& numbers, ElementType element);
  /// An int64 list.
  Operand sizes(const Extents& extents);
  Operand scalar(const Extent& extent, ElementType element);
  /// 0, 1, and so on below `end`, followed by `trailing` axes of length 1.
  Operand positions(const Extent& end, ElementType element, int64_t trailing = 0);

  Operand cast(Operand data, ElementType element);
  Operand widened() { return cast(&input(0), wide_type()); }
  /// It looks through a Cast that lost nothing.
  Operand as_float(const Value& value);
  Operand reshape(Operand data, const Extents& shape);
  Operand transpose(Operand data, const Dims& order);
  Operand unsqueeze(Operand data, const Dims& axes);
  Operand squeeze(Operand data, const Dims& axes);
  Operand slice(Operand data, int64_t axis, Cut cut);
  Operand concat(Operands parts, int64_t axis);
  Operand gather(Operand data, Operand indices, int64_t axis);
  /// Of a tensor of that type and rank, along one axis.
  Operand pad(Operand data, std::pair<ElementType, int64_t> tensor, int64_t axis,
              std::pair<int64_t, int64_t> ends, double filler = 0);
  Operand reduce(std::string op, Operand data, const Dims& axes, bool keeps_axes = true);
  /// ((a op b) op c) and so on.
  Operand chain(std::string_view op, const Operands& terms);

  /// The node with other leading inputs and without outputs, to be changed and called.
  NewNode copy(const Operands& leading_inputs = {}) const;

  /// Takes the place of that output of the node.
  void give(Operand result, size_t index = 0) { give(result, node.output(index)); }
  void give(Operand result, const Value* output);
  /// For a result of the wide type.
  void give_narrowed(Operand result) {
    give(wide_type() == type(input(0)) ? result : cast(result, type(input(0))));
  }
  /// Keeps the node's own outputs.
  void become(NewNode changed);

  /// The nodes so far that have no place yet go where `removed` stood.
  void place_at(const Node& removed) { places_.emplace_back(node_count(), &removed); }

  /// Not a candidate unless something was given.
  Outcome outcome() &&;

  const Node& node;
  Context& context;
  ShapeAnalysis& shapes;

 private:
  std::vector<std::pair<Operand, const Value*>> results_;
  std::vector<std::pair<size_t, const Node*>> places_;
};

/// `lower` gives nothing for a node that is no candidate.
Rule lowering(std::string name, std::string summary, void (*lower)(Replacement&),
              std::vector<std::string> operators, Fidelity fidelity = Fidelity::kExact);

/// For a rule that replaces other nodes too, and so makes its `Replacement` itself.
Rule region_lowering(std::string name, std::string summary, NodeRewrite* rewrite,
                     std::vector<std::string> operators);

Outcome refusing_on_decline(const std::function<Outcome()>& rule);

}  // namespace onnx_rewrite::lower
