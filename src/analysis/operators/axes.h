// Which axes a node works on, whatever its opset.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/shapes/shapes.h"

namespace onnx_rewrite {

/// Counted from the front. Nothing if it is out of range, or negative and the rank is not known.
std::optional<int64_t> axis_from_front(int64_t axis, const Value& data, ShapeAnalysis& shapes);

/// The attribute `name`, or else that input, as written, or else `fallback`. Nothing unless it is constant.
std::optional<Dims> listed_integers(const Node& node, std::string_view name, size_t input,
                                    Dims fallback = {});

/// The axes of a Squeeze or an Unsqueeze, as written. Nothing unless they are given and constant.
inline std::optional<Dims> constant_axes(const Node& node) {
  return node.attribute("axes") || node.input(1) ? listed_integers(node, "axes", 1) : std::nullopt;
}

/// Of a reduction, an ArgMax or an ArgMin: from the front, in order, and with the default spelled out.
std::optional<Dims> reduced_axes(const Node& node, ShapeAnalysis& shapes);

/// A Resize's constant scales, one for each axis of its data. Nothing if it has sizes instead.
std::optional<std::vector<double>> resize_scales(const Node& resize, ShapeAnalysis& shapes);

/// 0, 1, and so on below `end`.
Dims counting(int64_t end);

/// A Transpose's `perm`, with the default spelled out. Nothing if it is not known, or is no permutation.
std::optional<std::vector<int64_t>> permutation_of(const Node& transpose, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
