#include "passes/optimize/folding/scaled_weight.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "ir/floats.h"

namespace onnx_rewrite {
namespace {

constexpr uint64_t kPieceBytes = uint64_t{256} << 10;  // Stays in the processor's second cache.
constexpr size_t kBlockElements = 2048;                // As doubles, they stay in its first.

/// Cuts `count` elements from `first` on at every multiple of `period`, and visits each part with the
/// number of its period, its offset from `first` and its length.
template <typename Visitor>
void for_each_part(uint64_t first, size_t count, size_t period, Visitor visit) {
  size_t index = first / period;
  size_t left_in_period = period - first % period;
  for (size_t offset = 0; offset < count; left_in_period = period) {
    const size_t length = std::min(left_in_period, count - offset);
    visit(index++, offset, length);
    offset += length;
  }
}

size_t first_column_of(const WeightLayout& layout, size_t row) { return row / layout.rows * layout.columns; }

ONNX_REWRITE_VECTORIZED void multiply(std::span<double> numbers, double factor) {
  for (double& number : numbers) number *= factor;
}

ONNX_REWRITE_VECTORIZED void multiply_each(double* __restrict numbers, const double* __restrict factors,
                                           size_t count) {
  for (size_t i = 0; i < count; ++i) numbers[i] *= factors[i];
}

/// Keeps a NaN, which std::max would lose.
void raise_to(double& peak, double magnitude) {
  if (magnitude > peak || std::isnan(magnitude)) peak = magnitude;
}

/// Zero only if the exact product is, so that a weight of doubles cannot vanish unseen.
double scaled_peak(double peak, double factor) {
  const double product = peak * std::abs(factor);
  return product == 0 && peak != 0 && factor != 0 ? std::numeric_limits<double>::denorm_min() : product;
}

}  // namespace

ScaledWeight ScaledWeight::of(const Tensor& weight, const WeightLayout& layout) {
  const auto* recipe = dynamic_cast<const ScaledWeight*>(weight.bytes.get());
  return recipe && recipe->layout_ == layout ? *recipe : ScaledWeight(weight, layout);
}

size_t ScaledWeight::length(WeightAxis axis) const {
  return layout_.groups * (axis == WeightAxis::kRows ? layout_.rows : layout_.columns);
}

void ScaledWeight::evaluate(uint64_t first, const char* raw_data, std::span<double> numbers) const {
  widen(type_, raw_data, numbers);
  for_each_part(first, numbers.size(), layout_.row_size(), [&](size_t row, size_t offset, size_t count) {
    const std::span<double> part = numbers.subspan(offset, count);
    if (!row_factors_.empty()) multiply(part, row_factors_[row]);
    if (column_factors_.empty()) return;
    const double* factors = &column_factors_[first_column_of(layout_, row)];
    const size_t start = first + offset - row * layout_.row_size();
    if (layout_.inner == 1) {
      multiply_each(part.data(), factors + start, count);
      return;
    }
    for_each_part(start, count, layout_.inner, [&](size_t column, size_t at, size_t size) {
      for (double& number : part.subspan(at, size)) number *= factors[column];
    });
  });
}

void ScaledWeight::read_elements(uint64_t offset, std::span<char> out) const {
  const size_t element_size = width();
  std::array<double, kBlockElements> block;
  for_each_part(0, out.size(), kPieceBytes, [&](size_t, size_t start, size_t size) {
    source_->read(offset + start, out.subspan(start, size));
    for_each_part(0, size / element_size, block.size(), [&](size_t, size_t at, size_t count) {
      char* raw_data = &out[start + at * element_size];
      evaluate((offset + start) / element_size + at, raw_data, std::span(block).first(count));
      narrow(type_, std::span(block).first(count), raw_data);
    });
  });
}

/// Visits the source's bytes in order, with the index of the first element among them.
template <typename Visitor>
void ScaledWeight::for_each_piece(Visitor visit) const {
  std::string piece;
  for_each_part(0, size(), kPieceBytes, [&](size_t, size_t offset, size_t count) {
    piece.resize(count);
    source_->read(offset, piece);
    visit(offset / width(), std::span<const char>(piece));
  });
}

/// Visits the unrounded elements with their row and column. A cell may come in several parts.
template <typename Visitor>
void ScaledWeight::for_each_cell(Visitor visit) const {
  std::vector<double> numbers;
  for_each_piece([&](uint64_t first, std::span<const char> piece) {
    numbers.resize(piece.size() / width());
    evaluate(first, piece.data(), numbers);
    for_each_part(first, numbers.size(), layout_.row_size(), [&](size_t row, size_t offset, size_t count) {
      const size_t first_column = first_column_of(layout_, row);
      const size_t start = first + offset - row * layout_.row_size();
      for_each_part(start, count, layout_.inner, [&](size_t column, size_t at, size_t size) {
        visit(row, first_column + column, std::span<const double>(&numbers[offset + at], size));
      });
    });
  });
}

std::vector<double> ScaledWeight::find_peaks(WeightAxis axis) const {
  std::vector<double> peaks(length(axis));
  if (axis == WeightAxis::kRows && row_factors_.empty() && column_factors_.empty()) {
    // The usual case needs no conversion, and costs little more than the read.
    const size_t row_bytes = layout_.row_size() * width();
    for_each_piece([&](uint64_t first, std::span<const char> piece) {
      for_each_part(first * width(), piece.size(), row_bytes, [&](size_t row, size_t offset, size_t size) {
        raise_to(peaks[row], largest_magnitude(type_, piece.subspan(offset, size)));
      });
    });
    return peaks;
  }
  for_each_cell([&](size_t row, size_t column, std::span<const double> numbers) {
    for (const double number : numbers)
      raise_to(peaks[axis == WeightAxis::kRows ? row : column], std::abs(number));
  });
  return peaks;
}

std::vector<double> ScaledWeight::find_original_peaks(WeightAxis axis) const {
  return ScaledWeight(Tensor{.type = type_, .bytes = source_}, layout_).find_peaks(axis);
}

void ScaledWeight::scale(WeightAxis axis, std::span<const double> factors) {
  if (peaks_.empty() || peak_axis_ != axis) peaks_ = find_peaks(axis);
  peak_axis_ = axis;
  std::vector<double>& totals = axis == WeightAxis::kRows ? row_factors_ : column_factors_;
  totals.resize(length(axis), 1);
  for (size_t i = 0; i < totals.size(); ++i) {
    totals[i] *= factors[i];
    peaks_[i] = std::isfinite(totals[i]) ? scaled_peak(peaks_[i], factors[i]) : std::abs(totals[i]);
  }
}

std::vector<double> ScaledWeight::weighted_sums(WeightAxis axis,
                                                std::span<const double> along_other_axis) const {
  std::vector<double> sums(length(axis));
  const bool by_row = axis == WeightAxis::kRows;
  for_each_cell([&](size_t row, size_t column, std::span<const double> numbers) {
    for (const double number : numbers)
      sums[by_row ? row : column] += number * along_other_axis[by_row ? column : row];
  });
  return sums;
}

}  // namespace onnx_rewrite
