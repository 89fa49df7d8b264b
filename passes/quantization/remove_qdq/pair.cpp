#include "passes/quantization/remove_qdq/pair.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "ir/elements.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {
namespace {

/// A scale's or a zero point's numbers: just one if they are all equal. Nothing unless they are constant.
std::optional<std::vector<double>> distinct_numbers(const Value* parameter) {
  if (!parameter) return std::vector<double>{0};
  const TensorPtr tensor = constant_of(origin_of(parameter));
  if (!tensor || !has_stored_numbers(*tensor)) return std::nullopt;
  std::vector<double> numbers = unpack_numbers(*tensor);
  if (std::ranges::adjacent_find(numbers, std::not_equal_to()) == numbers.end()) numbers.resize(1);
  return numbers;
}

std::optional<Refusal> compare_parameter(const QdqPair& pair, size_t index, std::string_view role) {
  const Value* first = origin_of(pair.quantize.input(index));
  const Value* second = origin_of(pair.dequantize.input(index));
  if (first == second) return std::nullopt;
  const auto first_numbers = distinct_numbers(first);
  const auto second_numbers = distinct_numbers(second);
  if (!first_numbers || !second_numbers) {
    return decline("runtime-parameters", "the {} '{}' is not a constant, so the two nodes may differ in it",
                   role, (first_numbers ? second : first)->name());
  }
  if (first_numbers == second_numbers) return std::nullopt;
  return decline("rescale", "its {} differs from that of '{}', so the two rescale the data", role,
                 pair.quantize.label());
}

/// Whether every element gets the same scale and zero point.
bool is_uniform(const Node& node, ShapeAnalysis& shapes) {
  const auto has_one_number = [](const Value* parameter) {
    const auto numbers = distinct_numbers(parameter);
    return numbers && numbers->size() == 1;
  };
  return is_per_tensor(node, shapes) == true ||
         (has_one_number(node.input(1)) && has_one_number(node.input(2)));
}

std::optional<Refusal> compare_layout(const QdqPair& pair, ShapeAnalysis& shapes) {
  const std::optional<ScaleLayout> first = scale_layout(pair.quantize);
  const std::optional<ScaleLayout> second = scale_layout(pair.dequantize);
  if (!first || !second) return depends_on_caller("axis or block size");
  const std::optional<int64_t> rank = shapes.rank(pair.source());
  if (!rank && (first->axis < 0) != (second->axis < 0)) {
    return decline("unknown-rank", "the rank of '{}' is not known, so the axes {} and {} may differ",
                   pair.source().name(), first->axis, second->axis);
  }
  const auto from_front = [&](int64_t axis) { return axis < 0 ? axis + rank.value_or(0) : axis; };
  if (from_front(first->axis) == from_front(second->axis) && first->block_size == second->block_size)
    return std::nullopt;
  return decline("rescale", "its axis or block size differs from that of '{}', so the two rescale the data",
                 pair.quantize.label());
}

}  // namespace

std::optional<Refusal> find_mismatch(const QdqPair& pair, ShapeAnalysis& shapes) {
  if (auto mismatch = compare_parameter(pair, 1, "scale")) return mismatch;
  if (auto mismatch = compare_parameter(pair, 2, "zero point")) return mismatch;
  return is_uniform(pair.quantize, shapes) ? std::nullopt : compare_layout(pair, shapes);
}

}  // namespace onnx_rewrite
