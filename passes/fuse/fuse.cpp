// An idiom that an exporter spelled out becomes the standard operator for it.
//
//   y = x * Clip(x + 3, 0, 6) / 6   =>   y = HardSwish(x)
#include <algorithm>

#include "analysis/operators/axes.h"
#include "analysis/walk.h"
#include "ir/floats.h"
#include "passes/fuse/idiom_forms.h"
#include "passes/fuse/rotary.h"
#include "passes/fuse/speed_rule.h"

namespace onnx_rewrite {
namespace fuse {
namespace {

using lower::Replacement;

/// Qualcomm's HTP takes both operators, and yet gets PP-OCR wrong with them. No profile can say that.
bool may_fuse_hard_gates(const Replacement& to) { return !to.context.options.target; }

void hard_swish_to_operator(Replacement& to) {
  constexpr int64_t kFirstOpset = 14;
  if (to.opset() < kFirstOpset || !may_fuse_hard_gates(to)) return;
  const std::optional<HardGate> gate = match_hard_gate(to.node, to.shapes);
  if (gate && gate->factor == gate->x && gate->shift == 3 && gate->limit == 6)
    to.give(to.call("HardSwish", {gate->x}));
  for (const Value* opening : to.node.is("Mul") ? to.node.inputs() : ValueList()) {
    const Node* fused = owned_producer(opening, "HardSigmoid");
    if (fused && fused->input(0) == other_operand(to.node, opening) &&
        fused->attribute_or<float>("alpha", 0) == 1.0F / 6 &&
        fused->attribute_or<float>("beta", 0.5F) == 0.5F &&
        to.shapes.element_type(*opening) == ElementType::kFloat)
      to.give(to.call("HardSwish", {fused->input(0)}));
  }
}

void hard_sigmoid_to_operator(Replacement& to) {
  const std::optional<HardGate> gate = match_hard_gate(to.node, to.shapes);
  if (!gate || !may_fuse_hard_gates(to)) return;
  const Operand opening = to.call("HardSigmoid", {gate->x},
                                  {{"alpha", static_cast<float>(1 / gate->limit)},
                                   {"beta", static_cast<float>(gate->shift / gate->limit)}});
  to.give(gate->factor ? to.call("Mul", {gate->factor, opening}) : opening);
}

void gelu_to_operator(Replacement& to) {
  constexpr int64_t kFirstOpset = 20;
  const std::optional<Gelu> gelu = match_gelu(to.node, to.shapes);
  if (!gelu) return;
  if (to.opset() >= kFirstOpset) {
    to.give(to.call("Gelu", {gelu->x}, {{"approximate", std::string(gelu->has_tanh ? "tanh" : "none")}}));
  } else if (gelu->has_tanh) {
    refuse_until_opset(kFirstOpset, "GELUs with a Tanh");
  }
}

Operand filled(Replacement& to, const Dims& dims, double number, std::string_view role) {
  return to.constant(
      make_floating_tensor(ElementType::kFloat, dims, std::vector(*element_count(dims), number)), role);
}

/// Nothing unless all are static, and not empty.
std::optional<Dims> normalized_dims(const Norm& norm, ShapeAnalysis& shapes) {
  const std::optional<Dims> dims = numbers_of(std::span(*shapes.of(*norm.x).shape).subspan(norm.first_axis));
  return dims && element_count(*dims) > 0 ? dims : std::nullopt;
}

void give_whole_norm(Replacement& to, const Norm& norm, std::string_view op, Operands operands) {
  const Operand result =
      to.call(op, std::move(operands),
              {{"axis", norm.first_axis - to.rank(*norm.x)}, {"epsilon", static_cast<float>(norm.epsilon)}});
  const Node* last = &to.node;
  for (const Node* step : {norm.scaling, norm.shifting}) {
    if (step) to.remove(*(last = step));
  }
  to.give(result, last->output(0));
  to.place_at(*last);  // The scale and the bias may be computed just before it.
}

void layer_norm_to_operator(Replacement& to) {
  constexpr int64_t kFirstOpset = 17;
  constexpr int64_t kMostOnes = 1 << 14;
  const std::optional<Norm> norm = match_norm(to.node, to.shapes);
  const std::optional<Dims> dims =
      norm && norm->is_centered ? normalized_dims(*norm, to.shapes) : std::nullopt;
  if (!dims || (!norm->scale && element_count(*dims) > kMostOnes)) return;
  refuse_slow_skip_norm(*norm, to);
  if (to.opset() < kFirstOpset) {
    // ONNX Runtime fuses the others itself. It moves a Transpose into these before it can.
    if (!norm->bias || producer_if(norm->x, "Transpose")) refuse_until_opset(kFirstOpset, "LayerNorms");
    return;
  }
  Operands operands{norm->x, norm->scale ? Operand(norm->scale) : filled(to, *dims, 1, "scale")};
  if (norm->bias) operands.emplace_back(norm->bias);
  give_whole_norm(to, *norm, "LayerNormalization", std::move(operands));
}

/// Over a length that is known only at run time, for which no scale could be stored.
void instance_norm_to_operator(Replacement& to) {
  const std::optional<Norm> norm = match_norm(to.node, to.shapes);
  if (!norm || !norm->is_centered || norm->first_axis != 2 || norm->scale ||
      normalized_dims(*norm, to.shapes))
    return;
  const int64_t channels = to.shapes.static_dim(*norm->x, 1).value_or(0);
  if (channels == 0) return;
  to.give(to.call("InstanceNormalization",
                  {norm->x, filled(to, {channels}, 1, "scale"), filled(to, {channels}, 0, "bias")},
                  {{"epsilon", static_cast<float>(norm->epsilon)}}));
}

void rms_norm_to_operator(Replacement& to) {
  constexpr int64_t kFirstOpset = 23;
  const std::optional<Norm> norm = to.opset() >= kFirstOpset ? match_norm(to.node, to.shapes) : std::nullopt;
  if (norm && !norm->is_centered && norm->scale && normalized_dims(*norm, to.shapes))
    give_whole_norm(to, *norm, "RMSNormalization", {norm->x, norm->scale});
}

void pixel_shuffle_to_operator(Replacement& to) {
  constexpr int64_t kFirstWithModes = 11;
  const Node* transpose = owned_producer(to.node.input(0), "Transpose");
  const Node* unfolding = transpose ? owned_producer(transpose->input(0), "Reshape") : nullptr;
  if (!unfolding || to.opset() < kFirstWithModes) return;
  const std::optional<Dims> order = permutation_of(*transpose, to.shapes);
  const bool has_channels_first = order == Dims{0, 1, 4, 2, 5, 3};
  if (!has_channels_first && order != Dims{0, 3, 4, 1, 5, 2}) return;
  const Value& x = *unfolding->input(0);
  const Value& cells = *transpose->output(0);  // [N, C, H, block, W, block]
  const int64_t block = to.shapes.static_dim(cells, 3).value_or(0);
  if (block < 2 || to.shapes.static_dim(cells, 5) != block ||
      to.shapes.element_type(x) != ElementType::kFloat)
    return;
  const auto dim = [&](int64_t axis) { return to.shapes.dim(cells, axis); };
  const auto has_shape = [&](const Value& value, const Shape& shape) {
    return to.shapes.of(value).shape && std::ranges::equal(*to.shapes.of(value).shape, shape, is_same);
  };
  if (!has_shape(x, {dim(0), dim(1) * (block * block), dim(2), dim(4)}) ||
      !has_shape(*to.node.output(0), {dim(0), dim(1), dim(2) * block, dim(4) * block}))
    return;
  to.give(to.call("DepthToSpace", {&x},
                  {{"blocksize", block}, {"mode", std::string(has_channels_first ? "CRD" : "DCR")}}));
}

std::vector<Rule> fusion_rules() {
  const std::vector<std::string> products{"Div", "Mul"};
  return {speed_rule("hard-swish-to-operator", "Fuse x * relu6(x + 3) / 6", hard_swish_to_operator, products),
          speed_rule("hard-sigmoid-to-operator", "Fuse relu6(x + 3) / 6", hard_sigmoid_to_operator, products),
          speed_rule("gelu-to-operator", "Fuse a GELU", gelu_to_operator, products),
          speed_rule("layer-norm-to-operator", "Fuse a LayerNorm", layer_norm_to_operator, products),
          speed_rule("instance-norm-to-operator", "Fuse a norm over a dynamic length",
                     instance_norm_to_operator, products),
          speed_rule("rms-norm-to-operator", "Fuse an RMSNorm", rms_norm_to_operator, products),
          speed_rule("rotary-to-operator", "Fuse a rotary embedding", rotary_to_operator, {"Add"}),
          speed_rule("pixel-shuffle-to-operator", "Fuse a pixel shuffle into a DepthToSpace",
                     pixel_shuffle_to_operator, {"Reshape"}, Fidelity::kExact)};
}

}  // namespace
}  // namespace fuse

Pass fuse_pass() {
  return {.name = "fuse",
          .summary = "Replace spelled-out activations and norms with their standard operators",
          .fidelity = Fidelity::kRounding,
          .enabled_by = EnabledBy::kOptimize,
          .rules = fuse::fusion_rules(),
          .review = review_speed_patch};
}

}  // namespace onnx_rewrite
