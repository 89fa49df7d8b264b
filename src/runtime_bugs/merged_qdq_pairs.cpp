// Versions: 1.24 to 1.32.
// Seen: the optimizer replaces two Q/DQ pairs in a row with one of a new scale, which rounds otherwise.
// Done: the patch that leaves two such pairs without any other reader is declined.
#include <algorithm>

#include "analysis/constants.h"
#include "analysis/quantization.h"
#include "runtime_bugs/bugs.h"
#include "runtime_bugs/no_ops.h"

namespace onnx_rewrite::runtime_bugs {

bool starts_merged_qdq_pairs(const Node& node, ShapeAnalysis& shapes) {
  const auto has_one_scale = [](const Node* end) {
    return constant_number(end->input(1)) && constant_of(end->input(2));
  };
  if (!is_quantize(&node) || !has_one_scale(&node)) return false;
  const Node* middle = sole_reader(node, shapes);
  const Node* second = is_dequantize(middle) ? sole_reader(*middle, shapes) : nullptr;
  return is_quantize(second) && has_one_scale(second) && !quantize_alike(node, *second) &&
         storage_type(node, shapes) == storage_type(*second, shapes) &&
         std::ranges::all_of(second->output(0)->uses(), is_dequantize, &Use::node);
}

}  // namespace onnx_rewrite::runtime_bugs
