#include "analysis/shapes/permutation.h"

#include <algorithm>
#include <numeric>

namespace onnx_rewrite {

std::optional<std::vector<int64_t>> permutation_of(const Node& transpose, ShapeAnalysis& shapes) {
  const auto written = transpose.attribute_or<std::vector<int64_t>>("perm", {});
  if (!written || !transpose.input(0)) return std::nullopt;
  const std::optional<int64_t> rank =
      written->empty() ? shapes.rank(*transpose.input(0)) : std::ssize(*written);
  if (!rank) return std::nullopt;
  std::vector<int64_t> reversed(*rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  if (!transpose.attribute("perm")) return reversed;
  return std::ranges::is_permutation(*written, reversed) ? written : std::nullopt;
}

}  // namespace onnx_rewrite
