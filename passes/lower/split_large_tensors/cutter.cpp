#include "passes/lower/split_large_tensors/cutter.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "analysis/operators/kinds.h"
#include "analysis/shapes/buffers.h"
#include "rewrite/builder.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite::large {
namespace {

bool has_static_operands(const Node& node, ShapeAnalysis& shapes) {
  const auto is_static = [&](const Value* value) { return !value || byte_size(shapes.of(*value)); };
  return node.input(0) && node.outputs().size() == 1 && node.output(0) &&
         byte_size(shapes.of(*node.output(0))) > 0U && std::ranges::all_of(node.inputs(), is_static) &&
         !find_attribute_reference(node);
}

}  // namespace

bool is_large(const Value* value, uint64_t limit, ShapeAnalysis& shapes) {
  const Node* node = value ? value->producer() : nullptr;
  // An input is there whole in any case, and narrow-int64 would join the Casts of its parts again.
  const bool is_input = node && node->is("Cast") && node->input(0) && node->input(0)->is_graph_input() &&
                        byte_size(shapes.of(*node->input(0))) > limit;
  return node && !node->is("Constant") && !is_input && byte_size(shapes.of(*value)) > limit;
}

bool Cutter::sums_over_large_data(const Node& node) const {
  return node.is_one_of({"Conv", "ConvTranspose"}) && node.attribute_or<int64_t>("group", 1) == 1 &&
         is_large(node.input(0)) && node.input(1) && !is_large(node.input(1));
}

int64_t Cutter::fitting_length(const Value* value, int64_t axis) const {
  return static_cast<int64_t>(limit_ / (*byte_size(to_.shapes.of(*value)) / dims(value)[axis]));
}

int64_t Cutter::part_length(const Node& node, int64_t axis) {
  constexpr int kDeepest = 500;
  if (const auto known = lengths_.find({&node, axis}); known != lengths_.end()) return known->second;
  const int64_t length =
      ++depth_ < kDeepest && has_static_operands(node, to_.shapes) ? find_part_length(node, axis) : 0;
  --depth_;
  return lengths_[{&node, axis}] = length;
}

/// Powers of two make the parts of neighbours line up.
int64_t Cutter::find_part_length(const Node& node, int64_t axis) {
  constexpr int64_t kMostParts = 256;
  const int64_t whole = dims(node.output(0))[axis];
  const std::optional<SourceAxes> sources = whole > 1 ? source_axes(node, axis, to_.shapes) : std::nullopt;
  if (!sources) return 0;
  int64_t longest = std::min(fitting_length(node.output(0), axis), whole);
  const int64_t unit =
      only_reshapes(node) ? whole / std::gcd(whole, dims(node.input(0))[*sources->front()]) : 1;
  for (size_t i = 0; i < sources->size(); ++i) {
    const Value* input = node.input(i);
    if (!is_large(input)) {  // A slice of a large input or weight must not be large itself.
      if (input && (*sources)[i] && !only_reshapes(node))
        longest = std::min(longest, fitting_length(input, *(*sources)[i]));
      continue;
    }
    const bool is_summed = i == 0 && axis == 1 && sums_over_large_data(node);
    const std::optional<int64_t> own = is_summed ? 1 : (*sources)[i];
    if (!own || &input->graph() != &node.graph() || part_length(*input->producer(), *own) == 0) return 0;
    if (!is_summed && !only_reshapes(node)) longest = std::min(longest, fitting_length(input, *own));
  }
  const auto length = unit * static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(longest / unit)));
  return length * kMostParts >= whole ? length : 0;
}

const std::vector<Cutter::Part>& Cutter::parts_of(const Node& node, int64_t axis) {
  std::vector<Part>& parts = parts_[{&node, axis}];
  const int64_t whole = dims(node.output(0))[axis];
  for (int64_t begin = parts.empty() ? 0 : whole; begin < whole; begin = parts.back().end) {
    const int64_t end = std::min(begin + part_length(node, axis), whole);
    parts.push_back({begin, end, compute_part(node, axis, begin, end)});
  }
  return parts;
}

Operand Cutter::take(const Value& value, int64_t axis, int64_t begin, int64_t end) {
  const auto cut = [&](const Part& part) {
    return to_.slice(
        part.numbers, axis,
        {std::max<int64_t>(begin - part.begin, 0), end < part.end ? end - part.begin : kOpenEnd});
  };
  if (!is_large(&value)) return cut({0, dims(&value)[axis], &value});
  Operands pieces;
  for (const Part& part : parts_of(*value.producer(), axis)) {
    if (part.begin < end && part.end > begin) pieces.push_back(cut(part));
  }
  return to_.concat(pieces, axis);
}

Operand Cutter::join_part(const Node& concat, int64_t axis, int64_t begin, int64_t end) {
  Operands pieces;
  for (const Value* input : concat.inputs()) {
    const int64_t length = dims(input)[axis];
    if (begin < length && end > 0 && length > 0)
      pieces.push_back(take(*input, axis, std::max<int64_t>(begin, 0), std::min(end, length)));
    begin -= length;
    end -= length;
  }
  return to_.concat(pieces, axis);
}

Operand Cutter::sum_over_channels(const Node& conv, NewNode twin) {
  const Operand weight = twin.inputs[1];
  Operands terms;
  for (const Part& part : parts_of(*conv.input(0)->producer(), 1)) {
    twin.inputs[0] = part.numbers;
    twin.inputs[1] = to_.slice(weight, conv.is("Conv") ? 1 : 0, {part.begin, part.end});
    terms.push_back(to_.call(twin));
    twin.inputs.resize(2);  // The bias counts once.
  }
  return to_.chain("Add", terms);
}

Operand Cutter::compute_part(const Node& node, int64_t axis, int64_t begin, int64_t end) {
  const SourceAxes sources = *source_axes(node, axis, to_.shapes);
  Dims result = dims(node.output(0));
  const int64_t whole = std::exchange(result[axis], end - begin);
  if (only_reshapes(node)) {
    const int64_t before = dims(node.input(0))[*sources[0]];
    return to_.reshape(take(*node.input(0), *sources[0], begin * before / whole, end * before / whole),
                       {result.begin(), result.end()});
  }
  if (node.is("Concat") &&
      (*node.attribute_or<int64_t>("axis", 0) + std::ssize(result)) % std::ssize(result) == axis)
    return join_part(node, axis, begin, end);
  NewNode twin = lower::copy_of(node);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (sources[i] && node.input(i)) twin.inputs[i] = take(*node.input(i), *sources[i], begin, end);
  }
  if (node.is("Expand") || (node.is("Resize") && !resize_scales(node, to_.shapes)))
    twin.inputs[node.is("Expand") ? 1 : 3] = to_.integers(result, "sizes");
  if (axis == 1 && sums_over_large_data(node)) return sum_over_channels(node, std::move(twin));
  if (axis == 1 && node.is_one_of({"Conv", "ConvTranspose"}) && sources[0])
    set_attribute(twin, "group", end - begin);
  return to_.call(std::move(twin));
}

std::optional<Operand> Cutter::compute(const Node& node) {
  if (!has_static_operands(node, to_.shapes)) return std::nullopt;
  if (sums_over_large_data(node) && part_length(*node.input(0)->producer(), 1) > 0)
    return sum_over_channels(node, lower::copy_of(node));
  for (const int64_t axis : counting(to_.rank(*node.output(0)))) {
    if (part_length(node, axis) == 0) continue;
    Operands pieces;
    for (const Part& part : parts_of(node, axis)) pieces.push_back(part.numbers);
    return to_.concat(pieces, axis);
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite::large
