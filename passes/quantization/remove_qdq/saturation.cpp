#include "passes/quantization/remove_qdq/saturation.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "analysis/ranges/float_ranges.h"
#include "ir/elements.h"
#include "ops/builders.h"

namespace onnx_rewrite {
namespace {

/// A parameter's numbers as the quantizer wrote them, even if a caller may replace them.
std::optional<std::vector<double>> written_numbers(const Value* parameter) {
  if (!parameter) return std::vector<double>{0};
  const Value* origin = origin_of(parameter);
  const TensorPtr tensor = origin->initializer() ? origin->initializer() : constant_of(origin);
  if (!tensor || !has_stored_numbers(*tensor)) return std::nullopt;
  return unpack_numbers(*tensor);
}

/// Up to IR 3 a listed initializer counts as a constant elsewhere, but some runtimes let a caller feed it.
bool is_listed_as_input(const Value& value) { return value.is_graph_input() && !value.is_added_input(); }

OrRefusal<double> fixed_number(const QdqPair& pair, size_t index, std::string_view role) {
  for (const Value* parameter :
       {origin_of(pair.quantize.input(index)), origin_of(pair.dequantize.input(index))}) {
    if (!parameter) continue;
    if (is_listed_as_input(*parameter)) {
      return decline("cannot-clip", "its {} '{}' is a graph input, which a caller may set", role,
                     parameter->name());
    }
    if (!constant_of(parameter))
      return decline("cannot-clip", "its {} '{}' is not a constant", role, parameter->name());
  }
  const auto numbers = written_numbers(pair.dequantize.input(index));
  if (!numbers || numbers->empty()) return decline("cannot-clip", "its {} holds no number", role);
  if (std::ranges::adjacent_find(*numbers, std::not_equal_to()) != numbers->end())
    return decline("cannot-clip", "its {} varies along an axis, and a Clip has one range", role);
  return numbers->front();
}

/// The numbers that one scale and zero point can store.
struct PairRange {
  Interval ends;
  double step;

  /// A quantizer's own rounding leaves an end up to a step short of the data's.
  bool has_low_end_of(Interval data) const { return data.low >= ends.low - slack(); }
  bool has_high_end_of(Interval data) const { return data.high <= ends.high + slack(); }
  bool contains(Interval data) const { return has_low_end_of(data) && has_high_end_of(data); }
  double slack() const { return 1.01 * step; }
};

PairRange range_for(ElementType storage, double scale, double point) {
  const Interval stored = *storage_range(storage);
  const double first = dequantized(stored.low, scale, point);
  const double last = dequantized(stored.high, scale, point);
  return {{std::min(first, last), std::max(first, last)}, std::abs(scale)};
}

/// One for each scale. None unless the parameters are written in the model.
std::vector<PairRange> written_ranges(const QdqPair& pair) {
  const auto scales = written_numbers(pair.quantize.input(1));
  const auto points = written_numbers(pair.quantize.input(2));
  std::vector<PairRange> ranges;
  for (size_t i = 0; scales && points && !points->empty() && i < scales->size(); ++i)
    ranges.push_back(range_for(pair.storage, (*scales)[i], (*points)[i % points->size()]));
  return ranges;
}

/// A number near `end` that a person would write, such as 1, 2.5 or 64: a power of two from 1/16 to 256, or
/// one with at most three digits, and so few that an end which was measured is seldom as near to one.
std::optional<double> round_number_at(double end, const PairRange& range) {
  constexpr double kFewestStepsApart = 8;
  constexpr double kFinestShare = 1e-3;
  const double finest = std::max(range.step * kFewestStepsApart, std::abs(end) * kFinestShare);
  const double power = std::pow(10, std::ceil(std::log10(finest)));
  const double spacing = power / 2 >= finest ? power / 2 : power;
  const double nearest = std::round(end / spacing) * spacing;
  const double power_of_two =
      std::copysign(std::exp2(std::clamp(std::round(std::log2(std::abs(end))), -4.0, 8.0)), end);
  for (const double candidate : {nearest, power_of_two}) {
    if (candidate != 0 && std::abs(candidate - end) <= range.slack()) return candidate;
  }
  return std::nullopt;
}

std::optional<std::string> why_range_is_one_sided(const QdqPair& pair, Interval data) {
  const auto points = written_numbers(pair.quantize.input(2));
  if (!points) return "its zero point is known only at run time, so its range may be one-sided";
  const auto scales = written_numbers(pair.quantize.input(1));
  const bool is_mirrored = scales && std::ranges::any_of(*scales, [](double scale) { return scale < 0; });
  // A channel of a weight may lie on one side of zero by chance.
  const int64_t telling_count = constant_of(&pair.source()) ? std::ssize(*points) : 1;
  const Interval stored = *storage_range(pair.storage);
  for (const double end : {stored.low, stored.high}) {
    const bool cuts_negatives = (end == stored.low) != is_mirrored;
    if (std::ranges::count(*points, end) < telling_count || (cuts_negatives ? data.low >= 0 : data.high <= 0))
      continue;
    return fmt::format("it turns {} numbers of '{}' into zero, as a Relu or a Clip would",
                       cuts_negatives ? "negative" : "positive", pair.source().name());
  }
  return std::nullopt;
}

/// Among many ranges, some end is round by chance.
std::optional<std::string> why_range_is_round(const QdqPair& pair, Interval data) {
  const std::vector<PairRange> ranges = written_ranges(pair);
  if (ranges.empty() ||
      std::ranges::count(ranges, ranges.front().ends, &PairRange::ends) != std::ssize(ranges))
    return std::nullopt;
  const PairRange& range = ranges.front();
  std::optional<double> end =
      range.has_high_end_of(data) ? std::nullopt : round_number_at(range.ends.high, range);
  if (!end && !range.has_low_end_of(data)) end = round_number_at(range.ends.low, range);
  if (!end) return std::nullopt;
  return fmt::format("it limits '{}' at {:g}, as a Clip would", pair.source().name(), *end);
}

/// For a weight with a scale for each index of an axis.
bool channels_stay_in_range(const QdqPair& pair, const Tensor& weight, std::span<const PairRange> ranges) {
  constexpr size_t kPieceElements = 32768;
  const std::optional<ScaleLayout> layout = scale_layout(pair.quantize);
  const int64_t rank = std::ssize(weight.dims);
  if (!layout || layout->block_size != 0 || layout->axis < -rank || layout->axis >= rank) return false;
  const int64_t axis = layout->axis < 0 ? layout->axis + rank : layout->axis;
  if (ranges.size() > 1 && weight.dims[axis] != std::ssize(ranges)) return false;
  const auto inner = static_cast<size_t>(*element_count(std::span(weight.dims).subspan(axis + 1)));
  const auto count = static_cast<size_t>(weight.element_count());
  std::vector<double> piece;
  for (size_t first = 0; first < count; first += kPieceElements) {
    piece.resize(std::min(kPieceElements, count - first));
    unpack_numbers(weight, first, piece);
    for (size_t i = 0; i < piece.size(); ++i) {
      if (!ranges[(first + i) / inner % ranges.size()].contains({piece[i], piece[i]})) return false;
    }
  }
  return true;
}

}  // namespace

bool saturates(const QdqPair& pair) {
  const bool is_float8 = is_floating(pair.storage) && bit_width(pair.storage) == 8;
  return !is_float8 || pair.quantize.attribute_or<int64_t>("saturate", 1) != 0;
}

std::optional<std::string> why_saturation_matters(const QdqPair& pair) {
  if (!is_integer(pair.storage)) return std::nullopt;
  const Interval data = float_range_of(pair.source());
  std::optional<std::string> cause = why_range_is_one_sided(pair, data);
  return cause ? cause : why_range_is_round(pair, data);
}

bool stays_in_range(const QdqPair& pair) {
  const auto is_fixed = [](const Value* parameter) {
    return !parameter || constant_of(origin_of(parameter));
  };
  const std::vector<PairRange> ranges = written_ranges(pair);
  if (ranges.empty() || !std::ranges::all_of(pair.quantize.inputs().subspan(1), is_fixed)) return false;
  const Interval data = float_range_of(pair.source());
  if (std::ranges::all_of(ranges, [&](const PairRange& range) { return range.contains(data); })) return true;
  const TensorPtr weight = constant_of(&pair.source());
  return weight && has_stored_numbers(*weight) && channels_stay_in_range(pair, *weight, ranges);
}

OrRefusal<Interval> clip_bounds(const QdqPair& pair) {
  const int64_t opset = pair.dequantize.graph().opset();
  if (!can_clip(pair.result, opset))
    return decline("cannot-clip", "Clip takes no {} at opset {}", type_name(pair.result), opset);
  const OrRefusal<double> scale = fixed_number(pair, 1, "scale");
  if (!scale) return scale.refusal();
  const OrRefusal<double> point = fixed_number(pair, 2, "zero point");
  if (!point) return point.refusal();
  return range_for(pair.storage, *scale, *point).ends;
}

}  // namespace onnx_rewrite
