// The lowering rules that are written in C++, by the file that has them.
#pragma once

#include <vector>

#include "analysis/operators/windows.h"
#include "passes/lower/operators/replacement.h"

namespace onnx_rewrite::lower {

using Rules = std::vector<Rule>;

Rules convolution_rules();
Rules deformable_rules();
Rules elementwise_rules();
Rules gather_rules();
Rules grid_sample_rules();
Rules image_layer_rules();
Rules layout_rules();
Rules lift_rules();
Rules norm_rules();
Rules pool_rules();
Rules product_rules();
Rules quantization_rules();
Rules rank_rules();
Rules recurrent_rules();
Rules reduction_rules();
Rules resize_rules();
Rules small_pool_rules();
Rules type_rules();

// What several of them share.

constexpr int64_t kImageRank = 4;

/// How a tensor becomes an image. Its channels stay the second axis, and its last spatial axis the last.
struct ImageAxes {
  /// The axes to squeeze after a reduction of the image, which kept them all.
  Dims dropped_after(const Dims& reduced, bool keeps_axes) const;

  Dims places;  ///< Of its own axes.
  Dims added;
};

/// For a rank of at most 4.
ImageAxes image_axes(int64_t rank);

/// Those of the node, with their pads.
SlidingWindows settled_windows(const Replacement& to);

/// For each place of the kernel, what it sees along one axis of data that is padded already.
Operands taps_of(Replacement& to, Operand padded, int64_t axis, const SlidingWindow& window);

/// Of a Resize, for each axis. Nothing unless all are whole numbers.
std::optional<Dims> whole_resize_factors(const Replacement& to);

/// int32, unless the target computes only in int64.
ElementType index_type(const Replacement& to);

/// What a GatherND makes of these indices, by a Gather.
Operand gather_flat(Replacement& to, const Node& gather_nd, Operand indices);

/// What a ReduceSum makes of these integers, by a CumSum. It is exact, and wraps around.
Operand last_running_sum(Replacement& to, const Node& reduction, Operand terms, ElementType type);

/// What an ArgMax or an ArgMin gives, as floats.
Operand position_of_extreme(Replacement& to, const Node& search);

}  // namespace onnx_rewrite::lower
