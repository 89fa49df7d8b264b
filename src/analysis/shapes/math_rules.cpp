// Operators that broadcast, multiply matrices or reduce.
#include <algorithm>
#include <map>
#include <ranges>
#include <string>

#include "analysis/operators/einsum.h"
#include "analysis/shapes/rules.h"

namespace onnx_rewrite {
namespace {

void infer_broadcast(NodeView& view) {
  // Before opset 7 only the second input broadcasts, and by other rules.
  const size_t count = view.opset() < 7 ? 1 : view.input_count();
  Shape shape;
  for (size_t i = 0; i < count; ++i) shape = view.broadcast(shape, view.shape(i));
  view.set_shape(std::move(shape));
}

void infer_cast(NodeView& view) {
  view.output().type = static_cast<ElementType>(view.integer("to", 0));
  view.set_shape(view.shape(0));
}

/// Where the axes are not known, keepdims still gives the rank.
void infer_reduce(NodeView& view) {
  if (view.integer("keepdims", 1) != 0) view.set_shape(Shape(view.shape(0).size()));
}

/// ONNX takes each letter's size from its first use, though a 1 there broadcasts.
void infer_einsum(NodeView& view) {
  std::optional<Shape>& shape = view.output().shape;
  if (shape) shape = Shape(shape->size());
  Dims ranks;
  for (size_t i = 0; i < view.input_count(); ++i) ranks.push_back(std::ssize(view.shape(i)));
  const std::optional<Equation> equation = parse_equation(view.attribute<std::string>("equation", ""), ranks);
  require(equation.has_value());
  std::map<char, Dim> sizes;
  for (size_t i = 0; i < ranks.size(); ++i) {
    auto dim = view.shape(i).begin();
    for (const char label : equation->inputs[i]) {
      Dim& size = sizes.try_emplace(label, 1).first->second;
      size = view.broadcast({&size, 1}, {dim++, 1}).front();
    }
  }
  Shape result;
  for (const char label : equation->output) result.push_back(sizes[label]);
  view.set_shape(std::move(result));
}

/// `onesided` is 1 by default, and ONNX's inference takes it for 0.
void infer_stft(NodeView& view) {
  std::optional<Shape>& shape = view.output().shape;
  if (shape && shape->size() == 4 && !view.find_attribute<int64_t>("onesided")) (*shape)[2] = Dim();
}

}  // namespace

Shape matmul_shape(NodeView& view, Shape left, Shape right) {
  require(!left.empty() && !right.empty());
  const auto batch = [](std::span<const Dim> dims) {
    return dims.first(dims.size() - std::min<size_t>(2, dims.size()));
  };
  view.agree(left.back(), right[batch(right).size()]);
  Shape shape = view.broadcast(batch(left), batch(right));
  if (left.size() > 1) shape.push_back(left[left.size() - 2]);
  if (right.size() > 1) shape.push_back(right.back());
  return shape;
}

void add_math_rules(ShapeRules& rules) {
  rules.add({"Add",         "Sub",
             "Mul",         "Div",
             "Mod",         "Pow",
             "Min",         "Max",
             "Sum",         "Mean",
             "And",         "Or",
             "Xor",         "BitShift",
             "BitwiseAnd",  "BitwiseOr",
             "BitwiseXor",  "Equal",
             "Less",        "Greater",
             "LessOrEqual", "GreaterOrEqual",
             "Where",       "PRelu"},
            infer_broadcast);
  rules.add({"Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"},
            [](NodeView& view) { view.output().type = ElementType::kBool; });
  rules.add({"Cast"}, infer_cast);
  rules.add({"MatMul", "MatMulInteger"},
            [](NodeView& view) { view.set_shape(matmul_shape(view, view.shape(0), view.shape(1))); });
  rules.add({"QLinearMatMul"},
            [](NodeView& view) { view.set_shape(matmul_shape(view, view.shape(0), view.shape(3))); });
  rules.add({"Einsum"}, infer_einsum);
  rules.add({"STFT"}, infer_stft);
  rules.add({"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL1", "ReduceL2",
             "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp"},
            infer_reduce);
  // ONNX defines these by a function body, and has no inference for them.
  rules.add({"MeanVarianceNormalization", "GroupNormalization"}, like_first_input);
}

}  // namespace onnx_rewrite
