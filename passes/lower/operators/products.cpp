// Gemm, Einsum and products of vectors, as MatMul of matrices.
#include <algorithm>
#include <map>

#include "analysis/operators/einsum.h"
#include "passes/lower/operators/rules.h"

namespace onnx_rewrite::lower {
namespace {

void gemm_to_matmul(Replacement& to) {
  const auto operand = [&](size_t index, std::string_view flag) {
    return to.attribute<int64_t>(flag) != 0 ? to.transpose(&to.input(index), {1, 0}) : &to.input(index);
  };
  const auto scaled = [&](Operand term, std::string_view name) {
    const auto factor = to.attribute<float>(name, 1);
    return factor == 1 ? term : to.call("Mul", {term, to.scalar(factor, to.type(to.input(0)))});
  };
  if (to.attribute<int64_t>("transA") != 0 && to.rank(to.input(0)) != 2) return;
  const Operand result = scaled(to.call("MatMul", {operand(0, "transA"), operand(1, "transB")}), "alpha");
  const bool has_bias = to.node.input(2) && to.attribute<float>("beta", 1) != 0;
  to.give(has_bias ? to.call("Add", {result, scaled(&to.input(2), "beta")}) : result);
}

void vectors_to_matrices(Replacement& to) {
  const int64_t left = to.rank(to.input(0));
  const int64_t right = to.rank(to.input(1));
  if (left > 1 && right > 1) return;
  const int64_t last = std::max({left, right, int64_t{2}}) - 1;
  Dims added;
  if (left == 1) added.push_back(last - 1);
  if (right == 1) added.push_back(last);
  to.give(to.squeeze(to.call("MatMul", {to.unsqueeze(&to.input(0), left == 1 ? Dims{0} : Dims()),
                                        to.unsqueeze(&to.input(1), right == 1 ? Dims{1} : Dims())}),
                     added));
}

bool has_label(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }

/// Those of `labels` that `others` has, or else lacks.
std::string labels_in(std::string labels, std::string_view others, bool are_there = true) {
  std::erase_if(labels, [&](char label) { return has_label(others, label) != are_there; });
  return labels;
}

/// Multiplies the inputs of an Einsum from the left, and sums over each label as soon as nothing later has
/// it.
class Contraction {
 public:
  explicit Contraction(Replacement& to) : to_(to) {}

  Operand run(const Equation& equation) {
    std::vector<Factor> factors;
    factors.reserve(equation.inputs.size());
    for (size_t i = 0; i < equation.inputs.size(); ++i)
      factors.push_back(read(to_.input(i), equation.inputs[i]));
    Factor total = factors.front();
    for (size_t i = 1; i < factors.size(); ++i) {
      std::string later = equation.output;
      for (const Factor& factor : std::span(factors).subspan(i + 1)) later += factor.labels;
      total = multiply(sum_all_but(total, later + factors[i].labels),
                       sum_all_but(factors[i], later + total.labels), later);
    }
    total = sum_all_but(total, equation.output);
    Dims unit_axes;
    for (const int64_t axis : counting(std::ssize(equation.output))) {
      if (!has_label(total.labels, equation.output[axis])) unit_axes.push_back(axis);
    }
    return to_.unsqueeze(arranged(total, labels_in(equation.output, total.labels)), unit_axes);
  }

 private:
  struct Factor {
    Operand value;
    std::string labels;
    std::map<char, Extent> extents;  ///< Its own, since a dynamic axis may be 1 in this factor alone.
  };

  /// An axis of length 1 goes, since it may be broadcast.
  Factor read(const Value& input, const std::string& labels) {
    Factor factor;
    Dims unit_axes;
    for (const int64_t axis : counting(std::ssize(labels))) {
      if (has_label(factor.labels, labels[axis]))
        refuse("diagonal", "it takes a diagonal of '{}'", input.name());
      const Extent extent = to_.extent(input, axis);
      if (extent.is_static() && extent.factor == 1) {
        unit_axes.push_back(axis);
        continue;
      }
      factor.labels += labels[axis];
      factor.extents[labels[axis]] = extent;
    }
    factor.value = to_.squeeze(&input, unit_axes);
    return factor;
  }

  static Dims axes_of(const Factor& factor, const std::string& labels) {
    Dims axes;
    for (const char label : labels) axes.push_back(static_cast<int64_t>(factor.labels.find(label)));
    return axes;
  }

  Factor sum_all_but(const Factor& factor, const std::string& kept) {
    const Dims axes = axes_of(factor, labels_in(factor.labels, kept, /*are_there=*/false));
    return {to_.reduce("ReduceSum", factor.value, axes, /*keeps_axes=*/false), labels_in(factor.labels, kept),
            factor.extents};
  }

  Operand arranged(const Factor& factor, const std::string& labels) {
    return to_.transpose(factor.value, axes_of(factor, labels));
  }

  static Extents extents_of(const Factor& factor, const std::string& labels) {
    Extents extents;
    for (const char label : labels) extents.push_back(factor.extents.at(label));
    return extents;
  }

  Operand matrices(const Factor& factor, const std::string& batch, const std::string& rows,
                   const std::string& columns) {
    const Operand ordered = arranged(factor, batch + rows + columns);
    if (rows.size() == 1 && columns.size() == 1) return ordered;
    Extents shape = extents_of(factor, batch);
    shape.insert(shape.end(), {product(extents_of(factor, rows)), product(extents_of(factor, columns))});
    return to_.reshape(ordered, shape);
  }

  Factor multiply(const Factor& left, const Factor& right, const std::string& later) {
    const std::string shared = labels_in(left.labels, right.labels);
    const std::string batch = labels_in(shared, later);
    const std::string summed = labels_in(shared, later, /*are_there=*/false);
    const std::string rows = labels_in(left.labels, shared, /*are_there=*/false);
    const std::string columns = labels_in(right.labels, shared, /*are_there=*/false);
    const Operand result =
        to_.call(summed.empty() ? "Mul" : "MatMul",
                 {matrices(left, batch, rows, summed), matrices(right, batch, summed, columns)});
    Factor both{result, batch + rows + columns, left.extents};
    for (const char label : columns) both.extents[label] = right.extents.at(label);
    for (const int64_t axis : counting(std::ssize(batch))) {
      Extent& extent = both.extents[batch[axis]];
      if (!extent.is_static()) extent.axes = {{result, axis}};
    }
    if (rows.size() != 1 || columns.size() != 1)
      both.value = to_.reshape(result, extents_of(both, both.labels));
    return both;
  }

  Replacement& to_;
};

void einsum_to_matmul(Replacement& to) {
  const std::optional<Equation> equation = equation_of(to.node, to.shapes);
  if (!equation) refuse("unknown-shape", "its equation does not fit what is known of its inputs");
  to.give(Contraction(to).run(*equation));
}

}  // namespace

Rules product_rules() {
  constexpr Fidelity kRounding = Fidelity::kRounding;
  return {
      lowering("gemm-to-matmul", "Write a Gemm as a MatMul and an Add", gemm_to_matmul, {"Gemm"}, kRounding),
      lowering("vectors-to-matrices", "Give the operands of a MatMul two axes", vectors_to_matrices,
               {"MatMul"}, kRounding),
      lowering("einsum-to-matmul", "Write an Einsum as Transposes, MatMuls and sums", einsum_to_matmul,
               {"Einsum"}, kRounding)};
}

}  // namespace onnx_rewrite::lower
