#include "passes/optimize/folding/range_checks.h"

#include <algorithm>
#include <cmath>

#include "ir/floats.h"

namespace onnx_rewrite {
namespace {

/// Losing two bits is still rounding.
constexpr double kTolerableShrink = 0.25;

/// Weight decay leaves channels this far below the others, which no longer take part in the result.
constexpr double kDeadChannel = 0x1p-40;

/// A bias of this many smallest normals is rounded more coarsely than underflow can move the sum, for
/// inputs up to that norm.
constexpr double kDrowningBias = 1024;

}  // namespace

std::optional<Refusal> find_overflow(ElementType type, std::span<const double> numbers,
                                     std::string_view role) {
  const double largest = float_range(type)->largest;
  for (const double number : numbers) {
    if (!std::isfinite(number)) return decline("not-finite", "the folded {} would hold {}", role, number);
    if (std::abs(number) > largest) {
      return decline("overflow", "the folded {} would reach {:.3g}, and {} ends at {:.3g}", role, number,
                     type_name(type), largest);
    }
  }
  return std::nullopt;
}

std::optional<Refusal> find_underflow(const ScaledWeight& weight, WeightAxis axis,
                                      std::span<const double> peaks, std::span<const double> bias,
                                      std::string_view role) {
  const double smallest_normal = float_range(weight.type())->smallest_normal;
  const double floor = smallest_normal * kTolerableShrink;
  const double highest = std::ranges::max(peaks);
  std::vector<double> original_peaks;  // Seldom needed, and they cost a read.
  const auto is_harmless = [&](size_t channel) {
    if (peaks[channel] >= floor || peaks[channel] == 0) return true;
    if (highest < floor) return false;
    if (peaks[channel] < highest * kDeadChannel) return true;
    if (!bias.empty() && std::abs(bias[channel]) >= smallest_normal * kDrowningBias) return true;
    if (original_peaks.empty()) original_peaks = weight.find_original_peaks(axis);
    return peaks[channel] >= original_peaks[channel] * kTolerableShrink;
  };
  for (size_t channel = 0; channel < peaks.size(); ++channel) {
    if (is_harmless(channel)) continue;
    return decline("underflow",
                   "channel {} of the folded {} would be at most {:.3g}, and {} loses precision below {:.3g}",
                   channel, role, peaks[channel], type_name(weight.type()), smallest_normal);
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite
