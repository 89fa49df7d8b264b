#include "passes/quantization/dequantize_weights/recipe.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "ir/elements.h"
#include "ir/floats.h"

namespace onnx_rewrite {
namespace {

/// Neighbouring elements that share one scale, or whose scales are neighbours too.
struct Stretch {
  uint64_t length = 0;
  uint64_t first_scale = 0;
  bool shares_scale = true;

  uint64_t scale_end() const { return first_scale + (shares_scale ? 1 : length); }
};

/// Which scale goes with which element, for data seen as [outer, axis, inner].
struct ScaleMap {
  uint64_t axis = 1;
  uint64_t inner = 1;
  uint64_t block = 0;  ///< Zero for one scale at each index of the axis.

  Stretch stretch_from(uint64_t element) const {
    const uint64_t row = element / inner;
    const uint64_t index = row % axis;
    const uint64_t column = element % inner;
    if (block == 0) return inner == 1 ? Stretch{axis - index, index, false} : Stretch{inner - column, index};
    const uint64_t scale_row = row / axis * ((axis - 1) / block + 1) + index / block;
    if (inner == 1) return {std::min(block - index % block, axis - index), scale_row};
    return {inner - column, scale_row * inner + column, false};
  }
};

struct QuantizedTensor {
  TensorPtr data;
  TensorPtr scale;
  TensorPtr zero_point;  ///< May be null.
};

ONNX_REWRITE_VECTORIZED void dequantize_alike(std::span<double> numbers, double scale, double point) {
  for (double& number : numbers) number = dequantized(number, scale, point);
}

ONNX_REWRITE_VECTORIZED void dequantize_each(double* __restrict numbers, size_t count,
                                             const double* __restrict scales,
                                             const double* __restrict points) {
  for (size_t i = 0; i < count; ++i) numbers[i] = dequantized(numbers[i], scales[i], points[i]);
}

class DequantizedBytes final : public ElementBytes {
 public:
  DequantizedBytes(QuantizedTensor source, ScaleMap map, ElementType type)
      : ElementBytes(bit_width(type) / 8), source_(std::move(source)), map_(map), type_(type) {}

  uint64_t size() const override { return source_.data->element_count() * width(); }

  void read_elements(uint64_t offset, std::span<char> out) const override {
    constexpr size_t kPieceElements = 32768;  // As doubles, they stay in the processor's second cache.
    Piece piece;
    for (size_t done = 0; done < out.size(); done += kPieceElements * width()) {
      piece.numbers.resize(std::min(kPieceElements, (out.size() - done) / width()));
      evaluate((offset + done) / width(), piece);
      narrow(type_, piece.numbers, &out[done]);
    }
  }

 private:
  /// Buffers that one piece leaves to the next.
  struct Piece {
    std::vector<double> numbers;
    std::vector<Stretch> stretches;
    uint64_t first_scale = 0;
    std::vector<double> scales;
    std::vector<double> points;
  };

  /// Blocked scales grow with the weight, so only those of the piece are read.
  void read_parameters(Piece& piece) const {
    uint64_t first = piece.stretches.front().first_scale;
    uint64_t end = 0;
    for (const Stretch& stretch : piece.stretches) {
      first = std::min(first, stretch.first_scale);
      end = std::max(end, stretch.scale_end());
    }
    if (first >= piece.first_scale && end <= piece.first_scale + piece.scales.size()) return;
    piece.first_scale = first;
    piece.scales.resize(end - first);
    piece.points.resize(end - first);
    unpack_numbers(*source_.scale, first, piece.scales);
    if (source_.zero_point) unpack_numbers(*source_.zero_point, first, piece.points);
  }

  void evaluate(uint64_t first, Piece& piece) const {
    unpack_numbers(*source_.data, first, piece.numbers);
    piece.stretches.clear();
    for (uint64_t done = 0; done < piece.numbers.size(); done += piece.stretches.back().length) {
      Stretch& stretch = piece.stretches.emplace_back(map_.stretch_from(first + done));
      stretch.length = std::min<uint64_t>(stretch.length, piece.numbers.size() - done);
    }
    read_parameters(piece);
    double* numbers = piece.numbers.data();
    for (const Stretch& stretch : piece.stretches) {
      const size_t at = stretch.first_scale - piece.first_scale;
      if (stretch.shares_scale) {
        dequantize_alike({numbers, stretch.length}, piece.scales[at], piece.points[at]);
      } else {
        dequantize_each(numbers, stretch.length, &piece.scales[at], &piece.points[at]);
      }
      numbers += stretch.length;
    }
  }

  QuantizedTensor source_;
  ScaleMap map_;
  ElementType type_;
};

/// Nothing if the scale's shape does not fit the data's.
std::optional<ScaleMap> map_scales(const Tensor& data, const Tensor& scale, ScaleLayout layout) {
  if (scale.element_count() == 1 && scale.dims.size() <= 1)
    return ScaleMap{.inner = static_cast<uint64_t>(data.element_count())};
  const int64_t rank = std::ssize(data.dims);
  if (layout.axis < -rank || layout.axis >= rank || layout.block_size < 0) return std::nullopt;
  const int64_t axis = layout.axis < 0 ? layout.axis + rank : layout.axis;
  const int64_t length = data.dims[axis];
  Dims expected{length};
  if (layout.block_size > 0) {
    expected = data.dims;
    expected[axis] = length / layout.block_size + (length % layout.block_size != 0 ? 1 : 0);
  }
  if (scale.dims != expected) return std::nullopt;
  const int64_t inner = element_count(std::span(data.dims).subspan(axis + 1)).value_or(0);
  return ScaleMap{static_cast<uint64_t>(length), static_cast<uint64_t>(inner),
                  static_cast<uint64_t>(layout.block_size)};
}

OrRefusal<QuantizedTensor> read_operands(const Node& node) {
  for (const Value* operand : node.inputs()) {
    const Value* input = origin_of(operand);
    if (!input) continue;
    if (is_overridable(*input)) {
      return decline("overridable", "a caller may replace '{}'. Take it off the graph's inputs",
                     input->name());
    }
    const TensorPtr tensor = constant_of(input);
    if (!tensor) return decline("runtime-parameters", "'{}' is known only at run time", input->name());
    if (!has_stored_numbers(*tensor))
      return decline("malformed", "'{}' holds {}, which it cannot take", input->name(),
                     type_name(tensor->type));
  }
  const QuantizedTensor source{constant_of(origin_of(node.input(0))), constant_of(origin_of(node.input(1))),
                               constant_of(origin_of(node.input(2)))};
  if (source.zero_point && (source.zero_point->type != source.data->type ||
                            source.zero_point->element_count() != source.scale->element_count())) {
    return decline("malformed",
                   "its zero point does not have the type of its data and the size of its scale");
  }
  return source;
}

}  // namespace

OrRefusal<TensorPtr> dequantized_tensor(const Node& node, ShapeAnalysis& shapes) {
  const OrRefusal<QuantizedTensor> source = read_operands(node);
  if (!source) return source.refusal();
  const std::optional<ScaleLayout> layout = scale_layout(node);
  const ElementType type = real_type(node, shapes);
  if (!layout || type == ElementType::kUndefined) {
    return decline("depends-on-caller",
                   "its attributes are set by each call of its function. Add --inline-functions");
  }
  if (!float_range(type)) return decline("malformed", "it cannot give {}", type_name(type));
  const Dims& dims = source->data->dims;
  const std::optional<ScaleMap> map = map_scales(*source->data, *source->scale, *layout);
  if (!map) {
    return decline("malformed", "its scale of [{}] does not fit axis {} of its data of [{}]",
                   fmt::join(source->scale->dims, ","), layout->axis, fmt::join(dims, ","));
  }
  return std::make_shared<const Tensor>(
      Tensor{.type = type, .dims = dims, .bytes = std::make_shared<DequantizedBytes>(*source, *map, type)});
}

}  // namespace onnx_rewrite
