// ONNX Runtime's fastest CPU kernels keep channels in blocks of 8 or 16, and exist only for some forms of a
// few operators on images.
#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/walk.h"
#include "passes/tune/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::tune {
namespace {

/// Other counts of channels are padded, or fall back. With less work for each element, the change of layout
/// costs more than it gains.
bool gains_from_blocks(const Dims& weight, int64_t groups) {
  constexpr int64_t kBlock = 16;
  constexpr int64_t kLeastDepthwiseKernel = 7;
  constexpr int64_t kLeastProducts = 96;
  if (groups < 1 || weight[0] % kBlock != 0) return false;
  if (weight[1] == 1 && weight[0] == groups) return weight[2] >= kLeastDepthwiseKernel;
  return weight[1] % kBlock == 0 && weight[0] / groups % kBlock == 0 && weight[2] > 2 &&
         weight[1] * weight[2] >= kLeastProducts;
}

void add_unit_height(NewNode& conv) {
  for (Attribute& attribute : conv.attributes) {
    const Dims* list = attribute.as<Dims>();
    if (!list || list->empty()) continue;
    attribute = {attribute.name,
                 attribute.name == "pads" ? Dims{0, list->front(), 0, list->back()} : Dims{1, list->front()}};
  }
}

}  // namespace

void conv_1d_to_2d(Replacement& to) {
  const TensorPtr weight = constant_of(to.node.input(1));
  if (!weight || weight->type != ElementType::kFloat || weight->dims.size() != 3 ||
      !gains_from_blocks(weight->dims, to.attribute<int64_t>("group", 1)))
    return;
  const auto is_convolved = [](const Use& use) { return use.node && use.node->is("Conv") && use.index == 1; };
  if (!std::ranges::all_of(to.input(1).uses(), is_convolved)) return;  // It would be stored twice.
  const Dims dims{weight->dims[0], weight->dims[1], 1, weight->dims[2]};
  NewNode conv =
      to.copy({to.unsqueeze(&to.input(0), {2}),
               to.constant(std::make_shared<Tensor>(Tensor{weight->type, dims, weight->bytes}), "weight")});
  add_unit_height(conv);
  conv.replaces = &to.node;
  Operand result = to.call(std::move(conv));
  to.replace_weights();
  // The runtime fuses these into the Conv, if nothing stands between.
  const Node* last = &to.node;
  for (const std::string_view op : {"LeakyRelu", "Relu", "Sigmoid", "Tanh"}) {
    const Node* activation = only_reader(*to.node.output(0), op);
    if (!activation) continue;
    NewNode moved = to.clone_and_replace(*(last = activation));
    moved.inputs = {result};
    result = to.call(std::move(moved));
  }
  to.give(to.squeeze(result, {2}), last->output(0));
  to.place_at(*last);
}

void resize_by_scales(Replacement& to) {
  const Value* sizes = to.node.input(3);
  if (!sizes || constant_of(sizes) || to.node.attribute("axes") || !to.shapes.rank(to.input(0)) ||
      to.attribute<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch" ||
      to.attribute<std::string>("coordinate_transformation_mode") == "tf_crop_and_resize")
    return;
  std::vector<double> scales;
  for (const int64_t axis : counting(to.rank(to.input(0)))) {
    const std::optional<Dim> ratio =
        exact_quotient(to.shapes.dim(*to.node.output(0), axis), to.shapes.dim(to.input(0), axis));
    if (!ratio || ratio->number() < 1) return;
    scales.push_back(static_cast<double>(*ratio->number()));
  }
  NewNode resize = to.copy({&to.input(0), to.node.input(1), to.list(scales, ElementType::kFloat)});
  resize.inputs.resize(3);
  to.become(std::move(resize));
}

}  // namespace onnx_rewrite::tune
