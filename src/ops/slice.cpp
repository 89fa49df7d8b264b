#include "ops/slice.h"

#include <algorithm>

#include "analysis/operators/axes.h"

namespace onnx_rewrite {

std::optional<Cuts> read_cuts(const Node& slice, ShapeAnalysis& shapes) {
  const auto starts = listed_integers(slice, "starts", 1);
  if (!starts || starts->empty()) return std::nullopt;

  const auto ends = listed_integers(slice, "ends", 2);
  const auto axes = listed_integers(slice, "axes", 3, counting(std::ssize(*starts)));
  const auto steps = listed_integers(slice, "steps", 4, std::vector<int64_t>(starts->size(), 1));
  const auto fits = [&](const auto& list) { return list && list->size() == starts->size(); };
  if (!fits(ends) || !fits(axes) || !fits(steps)) return std::nullopt;
  Cuts cuts;
  for (size_t i = 0; i < starts->size(); ++i) {
    const std::optional<int64_t> axis = axis_from_front((*axes)[i], *slice.input(0), shapes);
    Cut cut{(*starts)[i], (*ends)[i], (*steps)[i]};
    if (cut.step > 0 && (cut.end == kLargeIndex || cut.end >= kOpenEnd / 2)) cut.end = kOpenEnd;
    if (!axis || cut.step == 0 || !cuts.emplace(*axis, cut).second) return std::nullopt;
  }
  return cuts;
}

NewNode slice_node(Builder& builder, Operand data, const Cuts& cuts) {
  std::vector<int64_t> starts;
  std::vector<int64_t> ends;
  std::vector<int64_t> axes;
  std::vector<int64_t> steps;
  for (const auto& [axis, cut] : cuts) {
    starts.push_back(cut.start);
    ends.push_back(cut.end);
    axes.push_back(axis);
    steps.push_back(cut.step);
  }
  if (builder.opset() < 10)
    return {
        .op = "Slice", .inputs = {data}, .attributes = {{"starts", starts}, {"ends", ends}, {"axes", axes}}};
  NewNode slice{.op = "Slice",
                .inputs = {data, builder.integers(starts, "starts"), builder.integers(ends, "ends"),
                           builder.integers(axes, "axes")}};
  if (std::ranges::count(steps, 1) != std::ssize(steps))
    slice.inputs.push_back(builder.integers(steps, "steps"));
  return slice;
}

}  // namespace onnx_rewrite
