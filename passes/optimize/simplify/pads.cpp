// Zeros that a Conv can add by itself.
//
//   y = Conv(Pad(x, [0,0,1,1, 0,0,1,1]), w)   =>   y = Conv<pads = [1,1,1,1]>(x, w)
//
// Pooling takes no Pad: MaxPool ignores its own padding, and AveragePool sums in another order.
#include <cmath>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/operators/axes.h"
#include "passes/optimize/simplify/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::simplify_rules {
namespace {

/// The beginnings of all axes, and then their ends.
std::optional<std::vector<int64_t>> pads_of_all_axes(const Node& pad, ShapeAnalysis& shapes) {
  std::optional<Dims> pads = listed_integers(pad, "pads", 1);
  if (!pads || !pad.input(3)) return pads;
  const auto axes = constant_integers(pad.input(3));
  const std::optional<int64_t> rank = shapes.rank(*pad.input(0));
  if (!axes || !rank || pads->size() != 2 * axes->size()) return std::nullopt;
  std::vector<int64_t> all(2 * *rank);
  for (size_t i = 0; i < axes->size(); ++i) {
    const std::optional<int64_t> axis = axis_from_front((*axes)[i], *pad.input(0), shapes);
    if (!axis) return std::nullopt;
    all[*axis] = (*pads)[i];
    all[*axis + *rank] = (*pads)[i + axes->size()];
  }
  return all;
}

bool pads_with_zeros(const Node& pad) {
  if (pad.attribute_or<std::string>("mode", "constant") != "constant") return false;
  std::optional<double> number = pad.attribute_or<float>("value", 0);
  if (pad.input(2)) number = constant_number(pad.input(2));
  return number == 0 && !std::signbit(*number);
}

/// In the form of Conv's attribute. Nothing if the Pad crops, or touches the batch or the channels.
std::optional<std::vector<int64_t>> spatial_pads(const Node& pad, ShapeAnalysis& shapes) {
  const auto pads = pads_of_all_axes(pad, shapes);
  if (!pads || pads->size() < 6 || pads->size() % 2 != 0) return std::nullopt;
  std::vector<int64_t> spatial;
  for (size_t i = 0; i < pads->size(); ++i) {
    const bool is_spatial = i % (pads->size() / 2) >= 2;
    if ((*pads)[i] < 0 || (!is_spatial && (*pads)[i] != 0)) return std::nullopt;
    if (is_spatial) spatial.push_back((*pads)[i]);
  }
  return spatial;
}

/// Adds the Conv's own padding. False if that is not fixed.
bool add_own_pads(const Node& conv, std::vector<int64_t>& pads) {
  const std::optional<std::string> mode = conv.attribute_or<std::string>("auto_pad", "NOTSET");
  if (mode == "VALID") return true;
  const auto own = conv.attribute_or("pads", std::vector<int64_t>(pads.size()));
  if (mode != "NOTSET" || !own || own->size() != pads.size()) return false;
  for (size_t i = 0; i < pads.size(); ++i) {
    if (__builtin_add_overflow(pads[i], (*own)[i], &pads[i])) return false;
  }
  return true;
}

}  // namespace

Outcome merge_pad_into_conv(const Node& node, Context& context) {
  const Node* pad = producer_if(node.input(0), "Pad");
  if (!pad || !pads_with_zeros(*pad)) return kNotACandidate;
  std::optional<std::vector<int64_t>> pads = spatial_pads(*pad, context.shapes);
  if (!pads) {
    return decline("unsuitable-pads",
                   "the Pad '{}' is not known to add a fixed border to the spatial axes alone", pad->label());
  }
  if (!add_own_pads(node, *pads))
    return decline("auto-pad", "its own padding is not fixed, so it cannot take that of '{}'", pad->label());
  Builder builder(node);
  NewNode replacement = builder.clone_and_replace(node);
  replacement.inputs.front() = pad->input(0);
  erase_attribute(replacement, "auto_pad");
  set_attribute(replacement, "pads", *std::move(pads));
  return replace_with(builder, std::move(replacement), merged_with(*pad));
}

}  // namespace onnx_rewrite::simplify_rules
