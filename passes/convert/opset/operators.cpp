// Operators that came, went or changed their meaning.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "ir/graph.h"
#include "ops/builders.h"
#include "passes/convert/opset/rules.h"

namespace onnx_rewrite::opset {
namespace {

// Before opset 29 these were the only weights of a HammingWindow.
constexpr float kHammingAlpha = 25.0F / 46;
constexpr float kHammingBeta = 21.0F / 46;

Operand zero_of(Conversion& to, ElementType type, Dims dims) {
  if (bit_width(type) < 8) refuse("its replacement cannot take {}", type_name(type));
  return to.builder.constant(make_tensor(type, std::move(dims), std::string(bit_width(type) / 8, '\0')),
                             "zero");
}

/// 0, 1, 2 and so on along an axis of the first input.
Operand positions(Conversion& to, int64_t axis) {
  Builder& builder = to.builder;
  const Operand size = builder.call(squeeze_node(builder, to.size_of(0, axis), {0}));
  return builder.call("Range", {builder.integer(0, "zero"), size, builder.integer(1, "one")});
}

Operand is_near_zero(Conversion& to) {
  return to.builder.call("Less",
                         {to.builder.call("Abs", {&to.input(0)}), to.scalar(0.5, to.type(0), "near")});
}

/// The number of keys that an Attention sees, with those of its cache.
Dim key_count(const Node& attention, ShapeAnalysis& shapes) {
  const Value* keys = attention.input(1);
  const Value* past = attention.input(4);
  return keys ? shapes.dim(*keys, -2) + (past ? shapes.dim(*past, -2) : Dim(0)) : Dim();
}

}  // namespace

void scatter_to_elements(Conversion& to) { to.rename("ScatterElements"); }

void elements_to_scatter(Conversion& to) {
  count_axes_from_front(to);
  to.rename("Scatter");
}

void trilu_to_where(Conversion& to) {
  Builder& builder = to.builder;
  Operand diagonal = builder.call(unsqueeze_node(builder, positions(to, -2), {1}));
  if (to.node.input(1)) diagonal = builder.call("Add", {diagonal, &to.input(1)});
  const bool is_upper = to.attribute<int64_t>("upper", 1) != 0;
  const Operand kept =
      builder.call("Not", {builder.call(is_upper ? "Less" : "Greater", {positions(to, -1), diagonal})});
  if (to.type(0) == ElementType::kBool) {
    to.become("And", {kept, &to.input(0)});
  } else {
    to.become("Where", {kept, &to.input(0), zero_of(to, to.type(0), {})});
  }
}

void fill_to_expand(Conversion& to) {
  const auto value = to.attribute<TensorPtr>("value");
  if (value && (!value->bytes || value->element_count() != 1)) refuse("its value is not one number");
  const Operand filler =
      value ? to.builder.constant(make_tensor(value->type, {}, value->bytes->read_all()), "value")
            : zero_of(to, ElementType::kFloat, {});
  to.become("Expand", {filler, &to.input(0)});
}

void add_gemm_bias(Conversion& to) {
  if (!to.node.input(2)) to.set_input(2, zero_of(to, to.type(0), {1}));
}

// Before opset 29, the first input has to be a matrix.
void gemm_to_matmul(Conversion& to) {
  if (to.facts(0).shape && to.rank(0) == 2) return;
  Operand left = &to.input(0);
  if (to.attribute<int64_t>("transA") != 0 && to.rank(0) > 2) {
    Integers swap(to.rank(0));
    std::iota(swap.begin(), swap.end(), 0);
    std::swap(swap.back(), swap[swap.size() - 2]);
    left = to.builder.call("Transpose", {left}, {{"perm", swap}});
  }
  const bool transposes = to.attribute<int64_t>("transB") != 0;
  to.become("MatMul", {left, transposes ? to.builder.call("Transpose", {&to.input(1)}) : &to.input(1)});
  if (const auto alpha = to.attribute<float>("alpha", 1); alpha != 1)
    to.then("Mul", {to.scalar(alpha, to.type(0), "alpha")});
  const auto beta = to.attribute<float>("beta", 1);
  if (!to.node.input(2) || beta == 0) return;
  to.then("Add", {beta == 1 ? &to.input(2)
                            : to.builder.call("Mul", {&to.input(2), to.scalar(beta, to.type(0), "beta")})});
}

// Near 0 it is 2t / (1 - t) with t = tanh(x / 2), which cancels no digits.
void expand_expm1(Conversion& to) {
  Builder& builder = to.builder;
  const Operand one = to.scalar(1, to.type(0), "one");
  const Operand half =
      builder.call("Tanh", {builder.call("Mul", {&to.input(0), to.scalar(0.5, to.type(0), "half")})});
  const Operand near =
      builder.call("Div", {builder.call("Add", {half, half}), builder.call("Sub", {one, half})});
  to.become("Where",
            {is_near_zero(to), near, builder.call("Sub", {builder.call("Exp", {&to.input(0)}), one})});
}

// Near 0, the factor x / (u - 1) makes up for the rounding of u = 1 + x.
void expand_log1p(Conversion& to) {
  Builder& builder = to.builder;
  const Operand one = to.scalar(1, to.type(0), "one");
  const Operand sum = builder.call("Add", {&to.input(0), one});
  const Operand plain = builder.call("Log", {sum});
  const Operand factor = builder.call("Div", {&to.input(0), builder.call("Sub", {sum, one})});
  const Operand near = builder.call(
      "Where", {builder.call("Equal", {sum, one}), &to.input(0), builder.call("Mul", {plain, factor})});
  to.become("Where", {is_near_zero(to), near, plain});
}

// Before opset 21, a GroupNormalization has one scale and one bias for each group.
void scale_each_channel(Conversion& to) {
  Builder& builder = to.builder;
  const Operand groups = builder.integers(Integers{to.attribute<int64_t>("num_groups")}, "groups");
  const Operand width = builder.call("Div", {to.size_of(0, 1), groups});
  for (const size_t index : {1, 2}) {
    const Operand column = builder.call(unsqueeze_node(builder, &to.input(index), {1}));
    const Operand repeated = builder.call("Expand", {column, width});
    to.set_input(index, builder.call("Reshape", {repeated, builder.integers(Integers{-1}, "flat")}));
  }
}

void inference_batch_norm(Conversion& to) {
  if (to.take<int64_t>("spatial", 1) != 1)
    refuse("opset 9 dropped its statistics for each position, spatial = 0");
  const auto is_given = [](const Value* output) { return output != nullptr; };
  if (to.attribute<int64_t>("training_mode") != 0 || std::ranges::count_if(to.node.outputs(), is_given) > 1)
    refuse("it runs in training mode, whose outputs depend on the opset");
}

void state_hamming_weights(Conversion& to) {
  to.set("alpha", kHammingAlpha);
  to.set("beta", kHammingBeta);
}

void drop_hamming_weights(Conversion& to) {
  constexpr float kTolerance = 1e-6F;
  if (std::abs(to.take<float>("alpha") - kHammingAlpha) > kTolerance ||
      std::abs(to.take<float>("beta") - kHammingBeta) > kTolerance)
    refuse("before opset 29, its weights can only be 25/46 and 21/46");
}

// Opset 23 broadcasts a mask along the keys, and opset 24 pads it.
void widen_attention_mask(Conversion& to) {
  if (to.node.input(3) && to.dim(3, -1).number() == 1 &&
      key_count(to.node, to.knowledge.shapes).number() != 1) {
    const Operand own = to.size_of(1, -2);
    const Operand keys = to.node.input(4) ? to.builder.call("Add", {own, to.size_of(4, -2)}) : own;
    to.set_input(3, to.builder.call("Expand", {&to.input(3), keys}));
  }
}

bool needs_newer_attention(const Node& attention, ShapeAnalysis& shapes) {
  if (attention.graph().opset() == 25) {
    return attention.attribute_or<int64_t>("left_window_size", -1) != -1 ||
           attention.attribute_or<int64_t>("right_window_size", -1) != -1;
  }
  const Value* mask = attention.input(3);
  return attention.input(6) || (mask && !is_same(shapes.dim(*mask, -1), key_count(attention, shapes)));
}

}  // namespace onnx_rewrite::opset
