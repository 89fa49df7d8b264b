#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

/// A weight seen as [groups][rows][columns][inner]. Rows and columns are numbered through the groups.
struct WeightLayout {
  int64_t groups = 1;
  int64_t rows = 1;     ///< In each group.
  int64_t columns = 1;  ///< In each group.
  int64_t inner = 1;

  int64_t row_size() const { return columns * inner; }
  bool operator==(const WeightLayout&) const = default;
};

enum class WeightAxis { kRows, kColumns };

constexpr WeightAxis other_axis(WeightAxis axis) {
  return axis == WeightAxis::kRows ? WeightAxis::kColumns : WeightAxis::kRows;
}

/// A recipe: a weight with a factor for each row and each column. The products are made in double and
/// rounded when they are read, so a weight that is scaled several times is still rounded once.
class ScaledWeight final : public ElementBytes {
 public:
  /// Goes on from the weight's own recipe, if it is one. Its type has a float range, and it is not empty.
  static ScaledWeight of(const Tensor& weight, const WeightLayout& layout);

  uint64_t size() const override { return source_->size(); }
  void read_elements(uint64_t offset, std::span<char> out) const override;

  ElementType type() const { return type_; }

  /// Reads the weight for its peaks, unless this axis was also the last to be scaled.
  void scale(WeightAxis axis, std::span<const double> factors);

  /// The largest magnitude in each row or column of the axis that was scaled last.
  const std::vector<double>& peaks() const { return peaks_; }

  /// The same for either axis, and for the weight as it was before any scale. Each reads the weight.
  std::vector<double> find_peaks(WeightAxis axis) const;
  std::vector<double> find_original_peaks(WeightAxis axis) const;

  /// For each row or column, the sum of its elements, each times its entry of `along_other_axis`.
  std::vector<double> weighted_sums(WeightAxis axis, std::span<const double> along_other_axis) const;

 private:
  ScaledWeight(const Tensor& weight, const WeightLayout& layout)
      : ElementBytes(bit_width(weight.type) / 8),
        source_(weight.bytes),
        type_(weight.type),
        layout_(layout) {}

  size_t length(WeightAxis axis) const;
  void evaluate(uint64_t first, const char* raw_data, std::span<double> numbers) const;

  template <typename Visitor>
  void for_each_piece(Visitor visit) const;
  template <typename Visitor>
  void for_each_cell(Visitor visit) const;

  BytesPtr source_;
  ElementType type_;
  WeightLayout layout_;
  std::vector<double> row_factors_;  // Either list is empty while it would hold only ones.
  std::vector<double> column_factors_;
  std::vector<double> peaks_;
  WeightAxis peak_axis_ = WeightAxis::kRows;
};

}  // namespace onnx_rewrite
