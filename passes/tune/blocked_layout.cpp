// ONNX Runtime's fastest CPU kernels keep channels in blocks of 8 or 16, and exist only for some forms of a
// few operators on images.
#include <algorithm>

#include "analysis/constants/constants.h"
#include "passes/fuse/idiom_forms.h"
#include "passes/tune/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::tune {
namespace {

/// Other counts are padded, or fall back, and lose more than they gain.
bool fills_blocks(const Dims& weight, int64_t groups) {
  constexpr int64_t kBlock = 16;
  const bool is_depthwise = weight[1] == 1 && weight[0] == groups;
  return groups > 0 && weight[0] % kBlock == 0 &&
         (is_depthwise || (weight[1] % kBlock == 0 && weight[0] / groups % kBlock == 0));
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
  if (!weight || weight->type != ElementType::kFloat || weight->dims.size() != 3 || weight->dims[2] < 2 ||
      !fills_blocks(weight->dims, to.attribute<int64_t>("group", 1)))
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
    const Node* activation = fuse::only_reader(*to.node.output(0), op);
    if (!activation) continue;
    NewNode moved = to.clone_and_replace(*(last = activation));
    moved.inputs = {result};
    result = to.call(std::move(moved));
  }
  to.give(to.squeeze(result, {2}), last->output(0));
  to.place_at(*last);
}

void mean_to_global_pool(Replacement& to) {
  const auto centers = [](const Use& use) { return use.node && use.node->is("Sub"); };
  if (to.shapes.element_type(to.input(0)) != ElementType::kFloat || to.shapes.rank(to.input(0)) != 4 ||
      reduced_axes(to.node, to.shapes) != Dims{2, 3} || to.attribute<int64_t>("keepdims", 1) != 1)
    return;
  // A pool refuses an empty image, and a norm has to stay whole.
  if (std::ranges::any_of(Dims{1, 2, 3},
                          [&](int64_t axis) { return to.shapes.dim(to.input(0), axis).bounds().low < 1; }) ||
      std::ranges::any_of(to.node.output(0)->uses(), centers) ||
      !to.context.idioms.containing(to.node).empty())
    return;
  to.give(to.call("GlobalAveragePool", {&to.input(0)}));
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
