#include "verify/compare.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <span>
#include <utility>

#include "ir/elements.h"

namespace onnx_rewrite {
namespace {

constexpr double kLeastCosine = 0.99;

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
  std::vector<double> magnitudes;
  for (const double value : values) {
    if (std::isfinite(value) && value != 0) magnitudes.push_back(std::abs(value));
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
    while (std::isfinite(value) && step > 0 && std::fmod(value, step) != 0) step /= 2;
  }
  return step;
}

Tolerance rounding_tolerance(Numbers expected, Numbers actual, ElementType type, ElementType arithmetic) {
  constexpr double kStepsAllowed = 16;  // The runtime's Sigmoid is several steps from monotonic.
  constexpr double kEpsilonsAllowed = 4;
  const Precision precision = std::max(precision_of(type), precision_of(arithmetic),
                                       [](Precision a, Precision b) { return a.epsilon < b.epsilon; });
  // The grid of a narrow type's own smallest numbers says nothing about how they came about.
  const double coarsest = std::min(precision.epsilon, precision_of(ElementType::kFloat).epsilon);
  const double step = common_step(actual, common_step(expected, coarsest));
  const double grid_error = std::min(kStepsAllowed * step, kEpsilonsAllowed * coarsest);
  return {std::max(precision.tolerance * typical_magnitude(expected), grid_error), precision.tolerance,
          precision.tolerance};
}

Tolerance tolerance_for(Numbers expected, Numbers actual, ElementType type, const Bound& bound) {
  Tolerance usual;
  if (bound.fidelity != Fidelity::kExact && is_floating(type)) {
    usual = rounding_tolerance(expected, actual, type, bound.arithmetic);
  }
  return {bound.atol.value_or(usual.absolute), bound.rtol.value_or(usual.relative),
          bound.atol ? 0 : usual.of_channel};
}

/// Over the places where both are finite. Each side is scaled first, so that no square overflows.
double cosine_similarity(Numbers a, Numbers b) {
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
  if (largest_a == 0 || largest_b == 0) return largest_a == largest_b ? 1 : 0;
  double ab = 0;
  double aa = 0;
  double bb = 0;
  for_finite_pairs([&](double x, double y) {
    ab += (x / largest_a) * (y / largest_b);
    aa += (x / largest_a) * (x / largest_a);
    bb += (y / largest_b) * (y / largest_b);
  });
  return std::min(1.0, ab / std::sqrt(aa * bb));
}

/// A NaN's sign and payload mean nothing, but a zero's sign does.
bool has_same_bits(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b) || (std::isnan(a) && std::isnan(b));
}

std::string describe_element(double expected, double actual, size_t index) {
  const int digits = static_cast<float>(actual) == static_cast<float>(expected) ? 17 : 9;
  return fmt::format("has {0:.{3}g} in place of {1:.{3}g} at element {2}", actual, expected, index, digits);
}

Difference compare_numbers(Numbers expected, Numbers actual, const Tensor& form, const Bound& bound) {
  const bool wants_same_bits = bound.fidelity == Fidelity::kExact && !bound.is_custom();
  const bool wants_cosine = bound.fidelity == Fidelity::kLossy && !bound.is_custom();
  const Tolerance tolerance = tolerance_for(expected, actual, form.type, bound);
  ChannelMagnitudes channels(expected, form.dims);
  Difference difference{.cosine = cosine_similarity(expected, actual)};
  bool is_close = true;  // An output that is all rounding noise has no direction to compare.
  for (size_t i = 0; i < expected.size(); ++i) {
    if (has_same_bits(expected[i], actual[i])) continue;
    difference.is_identical = false;
    const bool is_finite = std::isfinite(expected[i]) && std::isfinite(actual[i]);
    bool is_allowed = false;
    if (is_finite) {
      const double error = std::abs(actual[i] - expected[i]);
      difference.absolute = std::max(difference.absolute, error);
      if (expected[i] != 0)
        difference.relative = std::max(difference.relative, error / std::abs(expected[i]));
      const double excess = error - tolerance.relative * std::abs(expected[i]);
      is_allowed =
          excess <= tolerance.absolute || (is_close && excess <= tolerance.of_channel * channels.around(i));
    }
    is_close = is_close && is_allowed;
    if (wants_cosine && is_finite) continue;
    if ((wants_same_bits || !is_allowed) && difference.fault.empty())
      difference.fault = describe_element(expected[i], actual[i], i);
  }
  if (wants_cosine && !is_close && difference.cosine < kLeastCosine && difference.fault.empty()) {
    difference.fault =
        fmt::format("has a cosine similarity of {:.4f}, below {}", difference.cosine, kLeastCosine);
  }
  return difference;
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

bool is_identical(const RunValue& a, const RunValue& b) { return compare(a, b, {}).is_identical; }

}  // namespace onnx_rewrite
