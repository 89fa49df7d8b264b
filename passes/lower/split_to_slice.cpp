// A Split whose sizes are static becomes one Slice for each output that is read.
//
//   a, b = Split<axis = 1>(x, [2, 3])   =>   a = Slice(x, [0], [2], [1])
//                                            b = Slice(x, [2], [5], [1])
#include <utility>

#include "ops/slice.h"
#include "ops/split.h"
#include "rewrite/builder.h"
#include "rewrite/pass.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {
namespace {

Outcome split_to_slice(const Node& split, Context& context) {
  const OrRefusal<SplitParts> parts = read_split_parts(split, context.shapes);
  if (!parts) return parts.refusal();
  if (parts->kind == SplitParts::Kind::kFromInput) {
    return decline("dynamic-sizes", "its sizes '{}' are known only at run time", split.input(1)->name());
  }
  std::optional<int64_t> axis = split.attribute_or<int64_t>("axis", 0);
  if (!axis) return depends_on_caller("axis");
  if (parts->kind != SplitParts::Kind::kKnown) {
    return decline("dynamic-axis",
                   "it cuts equal parts from an axis whose length is known only at run time. Pin that with "
                   "--input-shape or --dim");
  }

  Builder builder(split);
  // Slice counts from the end only from opset 11 on.
  if (*axis < 0 && builder.opset() < 11) *axis += context.shapes.rank(*split.input(0)).value_or(0);
  int64_t end = 0;
  size_t slices = 0;
  for (size_t i = 0; i < parts->sizes.size(); ++i) {
    const int64_t start = std::exchange(end, end + parts->sizes[i]);
    if (!is_read(split.output(i))) continue;
    NewNode slice = slice_node(builder, split.input(0), {{*axis, {start, end}}});
    slice.outputs = {split.output(i)};
    if (slices++ == 0) slice.replaces = &split;
    builder.add(std::move(slice));
  }
  return builder.finish(fmt::format("became {} {}", slices, slices == 1 ? "Slice" : "Slices"));
}

}  // namespace

Pass split_to_slice_pass() {
  return with_one_rule({.name = "split-to-slice", .summary = "Replace a Split of static sizes with Slices"},
                       split_to_slice, {"Split"}, Rule::Kind::kLower);
}

}  // namespace onnx_rewrite
