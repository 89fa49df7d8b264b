// LayerNormalization and GroupNormalization as means and arithmetic.
//
//   y = LayerNormalization(x, s, b)   =>   d = x - mean(x);  y = d / sqrt(mean(d * d) + epsilon) * s + b
//
// ONNX's own bodies take the variance from mean(x * x), which is noise once the mean is large. The square is
// a Mul, since ONNX Runtime would fuse the form with a Pow back into the operator that the target lacks.
#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "ir/floats.h"
#include "ops/builders.h"
#include "passes/lower/rules.h"
#include "rewrite/builder.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {
namespace {

class NormWriter {
 public:
  NormWriter(const Node& node, ShapeAnalysis& shapes)
      : builder(node),
        type_(shapes.element_type(*node.input(0))),
        wide_(bit_width(type_) < 32 ? ElementType::kFloat : type_) {}

  /// Computes in float or wider, and gives the type of the data.
  Operand normalize(Operand data, const std::vector<int64_t>& axes) {
    const double epsilon = builder.subject().attribute_or<float>("epsilon", 1e-5F).value_or(0);
    const Operand wide = builder.call(cast_node(builder, data, wide_));
    const Operand centered =
        builder.call("Sub", {wide, builder.call(reduce_node(builder, "ReduceMean", wide, axes))});
    const Operand variance =
        builder.call(reduce_node(builder, "ReduceMean", builder.call("Mul", {centered, centered}), axes));
    const Operand guarded = builder.call(
        "Add", {variance, builder.constant(make_floating_tensor(wide_, {}, {&epsilon, 1}), "epsilon")});
    return builder.call(
        cast_node(builder, builder.call("Div", {centered, builder.call("Sqrt", {guarded})}), type_));
  }

  Patch finish(Operand normalized, Operand scale, std::optional<Operand> bias) {
    const Node& node = builder.subject();
    NewNode last{.op = "Mul", .inputs = {normalized, scale}};
    if (bias) last = {.op = "Add", .inputs = {builder.call(std::move(last)), *bias}};
    last.outputs = {node.output(0)};
    last.replaces = &node;
    builder.add(std::move(last));
    return builder.finish("became means and arithmetic");
  }

  Builder builder;

 private:
  ElementType type_;
  ElementType wide_;
};

/// The rank of the data.
OrRefusal<int64_t> check_norm(const Node& node, ShapeAnalysis& shapes) {
  if (!node.input(0) || !node.input(1) || !node.output(0))
    return decline("malformed", "one of its inputs or its output is missing");
  if (std::optional<Refusal> refusal = find_attribute_reference(node)) return *std::move(refusal);
  if (std::ranges::any_of(node.outputs().subspan(1), is_read))
    return decline("statistics-in-use", "its mean or its standard deviation is read");
  const std::optional<int64_t> rank = shapes.rank(*node.input(0));
  if (!rank || !float_range(shapes.element_type(*node.input(0))))
    return decline("unknown-shape", "the type or the rank of '{}' is not known", node.input(0)->name());
  return *rank;
}

}  // namespace

Outcome expand_layer_norm(const Node& node, Context& context) {
  const OrRefusal<int64_t> rank = check_norm(node, context.shapes);
  if (!rank) return rank.refusal();
  const int64_t axis = node.attribute_or<int64_t>("axis", -1).value_or(*rank);
  if (axis < -*rank || axis >= *rank) return decline("malformed", "its data has no axis {}", axis);
  std::vector<int64_t> axes(axis < 0 ? -axis : *rank - axis);
  std::iota(axes.begin(), axes.end(), *rank - std::ssize(axes));
  NormWriter writer(node, context.shapes);
  return writer.finish(writer.normalize(node.input(0), axes), node.input(1),
                       node.input(2) ? std::optional<Operand>(node.input(2)) : std::nullopt);
}

Outcome expand_group_norm(const Node& node, Context& context) {
  constexpr int64_t kFirstWithScaleForEachChannel = 21;
  const OrRefusal<int64_t> rank = check_norm(node, context.shapes);
  if (!rank) return rank.refusal();
  const int64_t groups = node.attribute_or<int64_t>("num_groups", 0).value_or(0);
  if (*rank < 2 || groups < 1 || !node.input(2) || node.graph().opset() < kFirstWithScaleForEachChannel)
    return kNotACandidate;

  NormWriter writer(node, context.shapes);
  Builder& builder = writer.builder;
  const Operand grouped = builder.call(
      "Reshape", {node.input(0), builder.integers(std::vector<int64_t>{0, groups, -1}, "groups")});
  const Operand normalized =
      builder.call("Reshape", {writer.normalize(grouped, {2}), builder.call("Shape", {node.input(0)})});
  std::vector<int64_t> by_channel(*rank - 1, 1);
  by_channel.front() = -1;
  const Operand shape = builder.integers(by_channel, "channels");
  return writer.finish(normalized, builder.call("Reshape", {node.input(1), shape}),
                       builder.call("Reshape", {node.input(2), shape}));
}

}  // namespace onnx_rewrite
