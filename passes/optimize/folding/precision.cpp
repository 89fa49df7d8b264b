// Data that a layer reads or gives is taken to be about 1 or more in size, as a normalization leaves it. A
// shift of t, applied at another point, then makes the rounding error at most 1 + 2t times as large.
#include "passes/optimize/folding/precision.h"

#include <algorithm>
#include <cmath>

#include "analysis/constants/constants.h"
#include "analysis/constants/parameters.h"
#include "ir/elements.h"
#include "ir/floats.h"
#include "passes/optimize/folding/affine_step.h"

namespace onnx_rewrite {
namespace {

/// An image's mean is the largest constant that is subtracted from data which varies as much.
constexpr double kLargestPixel = 256;

/// Larger weights hold a scale that the data lacks.
constexpr double kLargestUsualWeight = 8;

double largest_shift_before(ElementType type) { return bit_width(type) > 16 ? 16 : 4; }

/// The layer's own sum is rounded at the size of such a term already, so the bound is wider.
double largest_shift_after(ElementType type) {
  if (type == ElementType::kBfloat16) return 32;
  return type == ElementType::kFloat16 ? 256 : 512;
}

double gain_of(const Node& node) {
  const std::optional<AffineStep> step =
      node.is_one_of({"Div", "Mul"}) ? AffineStep::match(&node) : std::nullopt;
  const TensorPtr factors = step ? constant_of(stored_source(step->parameter)) : nullptr;
  double gain = 1;
  for (const double factor :
       (factors ? read_numbers(*factors) : std::nullopt).value_or(std::vector<double>()))
    gain = std::max(gain, std::abs(node.is("Div") ? 1 / factor : factor));
  return gain;
}

/// The most by which constant scales multiply the value before any other layer reads it.
double gain_behind(const Value& value, int& budget) {
  double gain = 1;
  for (const Use& use : value.uses()) {
    const Node* reader = use.node;
    if (!reader || !reader->output(0) || --budget < 0) continue;
    const bool passes_errors_on =
        reader->is_one_of({"Add", "Cast", "Div", "Flatten", "Identity", "Mul", "Relu", "Reshape", "Squeeze",
                           "Sub", "Transpose", "Unsqueeze"});
    if (passes_errors_on) gain = std::max(gain, gain_of(*reader) * gain_behind(*reader->output(0), budget));
  }
  return gain;
}

std::optional<Refusal> find_lost_digits(double shift, double limit, ElementType type) {
  if (shift <= limit) return std::nullopt;
  return decline("cancellation",
                 "folding a shift of {:.3g} would lose digits. The most that folds in {} is {}", shift,
                 type_name(type), limit);
}

/// Losing two bits is still rounding.
constexpr double kTolerableShrink = 0.25;

/// Weight decay leaves channels this far below the others, which no longer take part in the result.
constexpr double kDeadChannel = 0x1p-40;

/// A bias of this many smallest normals is rounded more coarsely than underflow can move the sum, for
/// inputs up to that norm.
constexpr double kDrowningBias = 1024;

}  // namespace

std::optional<Refusal> find_cancellation_before(const LinearLayer& layer, const Affine& affine) {
  const ElementType type = layer.weight->type;
  if (auto refusal = find_lost_digits(affine.largest_addend, kLargestPixel, type)) return refusal;
  return find_lost_digits(std::ranges::max(affine.peak_shift), largest_shift_before(type), type);
}

std::optional<Refusal> find_amplified_shift(const LinearLayer& layer, const Affine& affine) {
  const std::vector<double> weights =
      ScaledWeight::of(*layer.weight, layer.layout).find_peaks(other_axis(layer.output_axis));
  double largest = 0;
  for (size_t i = 0; i < weights.size(); ++i)
    largest = std::max(largest, std::abs(affine.shift[i] * layer.alpha) * weights[i]);
  const ElementType type = layer.weight->type;
  int most_readers = 32;
  largest *= gain_behind(*layer.node->output(0), most_readers);
  return find_lost_digits(largest, largest_shift_before(type) * kLargestUsualWeight, type);
}

std::optional<Refusal> find_cancellation_after(ElementType type, double largest_term) {
  return find_lost_digits(largest_term, largest_shift_after(type), type);
}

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
