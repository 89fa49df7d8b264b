#include "verify/compare.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <span>
#include <utility>

#include "ir/elements.h"
#include "ir/float16.h"
#include "ir/floats.h"
#include "verify/paths.h"

namespace onnx_rewrite {
namespace {

using Numbers = std::span<const double>;

struct Tolerance {
  double absolute = 0;
  double relative = 0;
  double of_channel = 0;  ///< A share of the channel's magnitude that may stand in for `absolute`.
};

struct Precision {
  double tolerance;  ///< What rounding adds up to over a deep network, as a share of a value.
  double epsilon;
};

Precision precision_of(ElementType type) {
  switch (type) {
    case ElementType::kDouble: return {1e-10, 0x1p-52};
    case ElementType::kFloat16: return {1e-2, 0x1p-10};
    case ElementType::kBfloat16: return {5e-2, 0x1p-7};
    default: return {2e-4, 0x1p-23};
  }
}

/// The median, since a few huge values, such as a mask's, must not excuse errors in the rest.
double typical_magnitude(Numbers values) {
  constexpr size_t kSmallestToSample = 1 << 16;
  constexpr size_t kStride = 61;  // A prime, so that it visits every channel.
  std::vector<double> magnitudes;
  for (const size_t stride : {kStride, size_t{1}}) {
    if (magnitudes.size() * kStride >= kSmallestToSample) break;
    magnitudes.clear();
    for (size_t i = 0; i < values.size(); i += stride) {
      if (std::isfinite(values[i]) && values[i] != 0) magnitudes.push_back(std::abs(values[i]));
    }
  }
  if (magnitudes.empty()) return 0;
  const auto middle = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

/// Rounding errors follow the size of an element's channel, which may be far above that of the others.
/// Any axis may be the one with the channels.
class ChannelMagnitudes {
 public:
  ChannelMagnitudes(Numbers values, const Dims& dims) : values_(values), dims_(dims) {}

  double around(size_t element) {
    constexpr size_t kSmallestChannel = 8;  // Fewer values have no typical size.
    double largest = 0;
    size_t stride = values_.size();
    for (const int64_t count : dims_) {
      const size_t period = stride;
      stride /= count;
      if (count == 1 || values_.size() / count < kSmallestChannel) continue;
      largest = std::max(largest, of_runs(element % period / stride * stride, stride, period));
    }
    return largest;
  }

 private:
  /// Of the `length` values from `first` on, and those a multiple of `period` further.
  double of_runs(size_t first, size_t length, size_t period) {
    const auto [entry, is_new] = known_.try_emplace({first, length});
    if (!is_new) return entry->second;
    std::vector<double> channel;
    for (size_t start = first; start < values_.size(); start += period) {
      const Numbers run = values_.subspan(start, length);
      channel.insert(channel.end(), run.begin(), run.end());
    }
    return entry->second = typical_magnitude(channel);
  }

  Numbers values_;
  const Dims& dims_;
  std::map<std::pair<size_t, size_t>, double> known_;
};

/// The largest power of two, up to `limit`, that every value is a multiple of. Where small values lie on a
/// coarse grid, as in a Sigmoid's tail, they are what is left of larger ones, and carry their rounding.
double common_step(Numbers values, double limit) {
  double step = limit;
  for (const double value : values) {
    while (std::isfinite(value) && step > 0 && std::trunc(value / step) != value / step) step /= 2;
  }
  return step;
}

Tolerance rounding_tolerance(Numbers expected, Numbers actual, ElementType type, ElementType arithmetic) {
  constexpr double kStepsAllowed = 16;  // The runtime's Sigmoid is several steps from monotonic.
  constexpr double kEpsilonsAllowed = 4;
  constexpr double kFloat16Step = 0x1p-24;  // Between its smallest numbers.
  const Precision precision =
      precision_of(coarser(float_range(type) ? type : ElementType::kFloat, arithmetic));
  // The grid of a narrow type's own smallest numbers says nothing about how they came about.
  const double coarsest = std::min(precision.epsilon, precision_of(ElementType::kFloat).epsilon);
  const double floor = precision.tolerance * typical_magnitude(expected);
  const double step =
      floor < kEpsilonsAllowed * coarsest ? common_step(actual, common_step(expected, coarsest)) : 0;
  double grid_error = std::min(kStepsAllowed * step, kEpsilonsAllowed * coarsest);
  if (coarser(type, arithmetic) == ElementType::kFloat16) grid_error = std::max(grid_error, 2 * kFloat16Step);
  return {std::max(floor, grid_error), precision.tolerance, precision.tolerance};
}

Tolerance tolerance_for(Numbers expected, Numbers actual, ElementType type, const Bound& bound) {
  Tolerance usual;
  if (bound.fidelity != Fidelity::kExact && is_floating(type)) {
    usual = rounding_tolerance(expected, actual, type, bound.arithmetic);
  }
  return {bound.atol.value_or(usual.absolute), bound.rtol.value_or(usual.relative),
          bound.atol ? 0 : usual.of_channel};
}

struct Likeness {
  double cosine = 1;
  double length_ratio = 1;  ///< Of the second to the first.
};

/// Over the places where both are finite. Each side is scaled first, so that no square overflows.
Likeness likeness_of(Numbers a, Numbers b) {
  const auto for_finite_pairs = [&](auto visit) {
    for (size_t i = 0; i < a.size(); ++i) {
      if (std::isfinite(a[i]) && std::isfinite(b[i])) visit(a[i], b[i]);
    }
  };
  double largest_a = 0;
  double largest_b = 0;
  for_finite_pairs([&](double x, double y) {
    largest_a = std::max(largest_a, std::abs(x));
    largest_b = std::max(largest_b, std::abs(y));
  });
  if (largest_a == 0 || largest_b == 0) return {largest_a == largest_b ? 1.0 : 0.0};
  double ab = 0;
  double aa = 0;
  double bb = 0;
  const double scale_a = 1 / std::max(largest_a, std::numeric_limits<double>::min());
  const double scale_b = 1 / std::max(largest_b, std::numeric_limits<double>::min());
  for_finite_pairs([&](double x, double y) {
    ab += (x * scale_a) * (y * scale_b);
    aa += (x * scale_a) * (x * scale_a);
    bb += (y * scale_b) * (y * scale_b);
  });
  return {std::min(1.0, ab / std::sqrt(aa * bb)), scale_a / scale_b * std::sqrt(bb / aa)};
}

/// A NaN's sign and payload mean nothing, but a zero's sign does.
bool has_same_bits(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b) || (std::isnan(a) && std::isnan(b));
}

std::string describe_element(double expected, double actual, size_t index) {
  const int digits = static_cast<float>(actual) == static_cast<float>(expected) ? 17 : 9;
  return fmt::format("has {0:.{3}g} in place of {1:.{3}g} at element {2}", actual, expected, index, digits);
}

/// Empty if they are alike. The lengths may differ by as much as the angle moves a point.
std::string describe_unlikeness(const Likeness& likeness, double least_cosine) {
  if (likeness.cosine < least_cosine)
    return fmt::format("has a cosine similarity of {:.5g}, below {}", likeness.cosine, least_cosine);
  if (std::abs(likeness.length_ratio - 1) <= std::sqrt(2 * (1 - least_cosine))) return "";
  return fmt::format("is {:.3g} times as large as the original's", likeness.length_ratio);
}

/// However small the values, rounding does not take all of them away.
bool is_wiped_out(Numbers expected, Numbers actual) {
  constexpr int kFewestValues = 8;
  return std::ranges::all_of(actual, [](double value) { return value == 0; }) &&
         std::ssize(expected) - std::ranges::count(expected, 0) >= kFewestValues;
}

/// Says which errors the bound allows.
class ErrorTest {
 public:
  ErrorTest(Numbers expected, Numbers actual, const Tensor& form, const Bound& bound)
      : expected_(expected),
        tolerance_(tolerance_for(expected, actual, form.type, bound)),
        channels_(expected, form.dims) {}

  bool allows(size_t element, double error) {
    const double excess = error - (tolerance_.relative * std::abs(expected_[element]));
    return excess <= tolerance_.absolute ||
           (tolerance_.of_channel > 0 && excess <= tolerance_.of_channel * channels_.around(element));
  }

  /// As a multiple of what is allowed there. As it is, where nothing is.
  double measure(size_t element, double error) {
    const double allowed = (tolerance_.relative * std::abs(expected_[element])) +
                           std::max(tolerance_.absolute, tolerance_.of_channel * channels_.around(element));
    return allowed > 0 ? error / allowed : error;
  }

 private:
  Numbers expected_;
  Tolerance tolerance_;
  ChannelMagnitudes channels_;
};

Difference compare_numbers(Numbers expected, Numbers actual, const Tensor& form, const Bound& bound) {
  const bool wants_same_bits = bound.fidelity == Fidelity::kExact && !bound.is_custom();
  const bool wants_likeness = bound.fidelity == Fidelity::kLossy && !bound.is_custom();
  const Likeness likeness = likeness_of(expected, actual);
  const std::string unlikeness = wants_likeness ? describe_unlikeness(likeness, bound.least_cosine) : "";
  std::optional<ErrorTest> test;
  if (!wants_same_bits && (!wants_likeness || !unlikeness.empty()))
    test.emplace(expected, actual, form, bound);
  Difference difference{.cosine = likeness.cosine};
  for (size_t i = 0; i < expected.size(); ++i) {
    if (has_same_bits(expected[i], actual[i])) continue;
    difference.is_identical = false;
    const bool is_finite = std::isfinite(expected[i]) && std::isfinite(actual[i]);
    const double error = is_finite ? std::abs(actual[i] - expected[i]) : 0;
    difference.absolute = std::max(difference.absolute, error);
    if (error > difference.relative * std::abs(expected[i]) && expected[i] != 0)
      difference.relative = error / std::abs(expected[i]);
    // An output that is all rounding noise has no direction to compare, so the lossy bound has both tests.
    if (!difference.fault.empty() || (is_finite && !wants_same_bits && (!test || test->allows(i, error))))
      continue;
    difference.fault = wants_likeness && is_finite ? unlikeness : describe_element(expected[i], actual[i], i);
  }
  if (difference.fault.empty() && !bound.is_custom() && is_wiped_out(expected, actual))
    difference.fault = "is all zeros";
  return difference;
}

/// Null unless it is a tensor of the same type and shape, with numbers.
std::optional<std::vector<double>> numbers_like(const RunValue& value, const RunValue& form) {
  if (!value.tensor || !form.tensor || value.tensor->type != form.tensor->type ||
      value.tensor->dims != form.tensor->dims)
    return std::nullopt;
  return read_numbers(*value.tensor);
}

Difference incomparable(std::string fault) {
  return {.cosine = 0, .is_identical = false, .fault = std::move(fault)};
}

std::string type_and_shape(const Tensor& tensor) {
  return fmt::format("{}[{}]", type_name(tensor.type), fmt::join(tensor.dims, ","));
}

/// A double cannot tell integers over 2^53 apart, so their low bits are compared as they are.
bool differs_beyond_double(const Tensor& expected, const Tensor& actual, const Bound& bound) {
  if (!is_integer(expected.type) || bit_width(expected.type) < 64 || bound.fidelity == Fidelity::kLossy) {
    return false;
  }
  return bound.atol.value_or(0) < 1 && bound.rtol.value_or(0) == 0 && !same_content(expected, actual);
}

Difference compare_tensors(const Tensor& expected, const Tensor& actual, const Bound& bound) {
  if (expected.type != actual.type || expected.dims != actual.dims) {
    return incomparable(
        fmt::format("is {} in place of {}", type_and_shape(actual), type_and_shape(expected)));
  }
  if (same_content(expected, actual)) return {};
  const auto expected_numbers = read_numbers(expected);
  if (!expected_numbers) return incomparable(fmt::format("has other {} values", type_name(expected.type)));
  Difference difference = compare_numbers(*expected_numbers, *read_numbers(actual), expected, bound);
  if (bit_width(expected.type) == 64 && is_integer(expected.type)) difference.is_identical = false;
  if (difference.fault.empty() && differs_beyond_double(expected, actual, bound)) {
    difference.fault = "differs in the low bits of a large integer";
  }
  return difference;
}

}  // namespace

Difference compare(const RunValue& expected, const RunValue& actual, const Bound& bound) {
  if (expected.kind != actual.kind) return incomparable("is another kind of value");
  if (expected.kind == RunValue::Kind::kTensor)
    return compare_tensors(*expected.tensor, *actual.tensor, bound);
  if (expected.items.size() != actual.items.size()) {
    return incomparable(
        fmt::format("has {} items in place of {}", actual.items.size(), expected.items.size()));
  }
  Difference difference;
  for (size_t i = 0; i < expected.items.size(); ++i) {
    const bool are_keys = expected.kind == RunValue::Kind::kMap && i == 0;
    difference.include(compare(expected.items[i], actual.items[i], are_keys ? Bound() : bound));
  }
  return difference;
}

bool is_within_sensitivity(const RunValue& expected, const RunValue& actual, const RunValue& disturbed,
                           const Bound& bound) {
  constexpr size_t kMargin = 4;
  const auto originals = numbers_like(expected, expected);
  const auto results = numbers_like(actual, expected);
  const auto others = numbers_like(disturbed, expected);
  if (!originals || !results || !others) return false;
  ErrorTest test(*originals, *results, *expected.tensor, bound);
  std::vector<double> errors;
  std::vector<double> own_errors;
  for (size_t i = 0; i < originals->size(); ++i) {
    const double own_error = std::abs((*others)[i] - (*originals)[i]);
    if (std::isfinite(own_error) && !test.allows(i, kMargin * own_error))
      own_errors.push_back(test.measure(i, own_error));
    if (has_same_bits((*originals)[i], (*results)[i])) continue;
    const double error = std::abs((*results)[i] - (*originals)[i]);
    if (!std::isfinite(error)) return false;
    if (!test.allows(i, error)) errors.push_back(test.measure(i, error));
  }
  // Rank by rank, so that one element that jumps does not excuse all the others.
  const size_t ranks = (errors.size() + kMargin - 1) / kMargin;
  if (errors.empty()) return is_wiped_out(*originals, *results) && is_wiped_out(*originals, *others);
  if (own_errors.size() < ranks) return false;
  std::ranges::sort(errors, std::greater());
  std::ranges::partial_sort(own_errors, own_errors.begin() + static_cast<ptrdiff_t>(ranks), std::greater());
  for (size_t rank = 0; rank < ranks; ++rank) {
    if (errors[rank * kMargin] > kMargin * own_errors[rank]) return false;
  }
  return true;
}

bool is_rounding_noise(const RunValue& value) {
  if (!value.tensor || !float_range(value.tensor->type)) return false;
  const std::vector<double> numbers = unpack_numbers(*value.tensor);
  const double floor =
      rounding_tolerance(numbers, numbers, value.tensor->type, ElementType::kDouble).absolute;
  return std::ranges::all_of(numbers, [&](double number) { return std::abs(number) <= floor; });
}

double epsilon_of(ElementType type) { return precision_of(type).epsilon; }

bool is_identical(const RunValue& a, const RunValue& b) { return compare(a, b, {}).is_identical; }

bool holds_mask(const Tensor& tensor) {
  constexpr double kHighestMask = -1e3;
  if (!float_range(tensor.type) || largest_magnitude(tensor.type, tensor.bytes->read_all()) < -kHighestMask)
    return false;
  return std::ranges::any_of(unpack_numbers(tensor), [](double number) {
    return std::isnan(number) || number <= kHighestMask || number > kLargestFloat16;
  });
}

}  // namespace onnx_rewrite
