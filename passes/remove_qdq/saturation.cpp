#include "passes/remove_qdq/saturation.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "analysis/constants.h"
#include "analysis/quantization.h"
#include "analysis/signs.h"
#include "ir/elements.h"
#include "ir/graph.h"
#include "rewrite/forms.h"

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

}  // namespace

bool saturates(const QdqPair& pair) {
  const bool is_float8 = is_floating(pair.storage) && bit_width(pair.storage) == 8;
  return !is_float8 || pair.quantize.attribute_or<int64_t>("saturate", 1) != 0;
}

std::optional<std::string> why_saturation_matters(const QdqPair& pair) {
  if (!is_integer(pair.storage)) return std::nullopt;
  const auto points = written_numbers(pair.quantize.input(2));
  if (!points) return "its zero point is known only at run time, so its range may be one-sided";
  const auto scales = written_numbers(pair.quantize.input(1));
  const bool is_mirrored = scales && std::ranges::any_of(*scales, [](double scale) { return scale < 0; });
  // A channel of a weight may lie on one side of zero by chance.
  const int64_t telling_count = constant_of(&pair.source()) ? std::ssize(*points) : 1;
  const NumberRange stored = *storage_range(pair.storage);
  for (const double end : {stored.low, stored.high}) {
    const Sign sign = (end == stored.low) != is_mirrored ? Sign::kNonNegative : Sign::kNonPositive;
    if (std::ranges::count(*points, end) < telling_count || has_sign(pair.source(), sign)) continue;
    return fmt::format("it turns {} numbers of '{}' into zero, as a Relu or a Clip would",
                       sign == Sign::kNonNegative ? "negative" : "positive", pair.source().name());
  }
  return std::nullopt;
}

OrRefusal<NumberRange> clip_bounds(const QdqPair& pair) {
  const int64_t opset = pair.dequantize.graph().opset();
  if (!can_clip(pair.result, opset))
    return decline("cannot-clip", "Clip takes no {} at opset {}", type_name(pair.result), opset);
  const OrRefusal<double> scale = fixed_number(pair, 1, "scale");
  if (!scale) return scale.refusal();
  const OrRefusal<double> point = fixed_number(pair, 2, "zero point");
  if (!point) return point.refusal();
  const NumberRange stored = *storage_range(pair.storage);
  const double first = dequantized(stored.low, *scale, *point);
  const double last = dequantized(stored.high, *scale, *point);
  return NumberRange{std::min(first, last), std::max(first, last)};
}

}  // namespace onnx_rewrite
