#include "analysis/ranges/integer_tensors.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace onnx_rewrite {
namespace {

template <typename Visit>
void for_each_integer(const Tensor& tensor, uint64_t first, uint64_t count, Visit visit) {
  constexpr uint64_t kPieceElements = 32768;
  const size_t width = bit_width(tensor.type) / 8;
  const Bounds type = bounds_of_type(tensor.type);
  std::string piece;
  for (uint64_t done = 0; done < count; done += kPieceElements) {
    piece.resize(std::min(kPieceElements, count - done) * width);
    tensor.bytes->read((first + done) * width, piece);
    for (size_t at = 0; at < piece.size(); at += width) {
      uint64_t bits = 0;
      std::memcpy(&bits, &piece[at], width);
      const Int128 number = bits;
      visit(number > type.high ? number + 2 * type.low : number);
    }
  }
}

class ClampedBytes final : public ElementBytes {
 public:
  ClampedBytes(TensorPtr source, ElementType type, const Bounds& limits)
      : ElementBytes(bit_width(type) / 8),
        limits_(greater(lesser(limits, {bounds_of_type(type).high, bounds_of_type(type).high}),
                        {bounds_of_type(type).low, bounds_of_type(type).low})),
        source_(std::move(source)) {}

  uint64_t size() const override { return source_->element_count() * width(); }

  void read_elements(uint64_t offset, std::span<char> out) const override {
    char* next = out.data();
    for_each_integer(*source_, offset / width(), out.size() / width(), [&](Int128 number) {
      const auto bits = static_cast<uint64_t>(std::clamp(number, limits_.low, limits_.high));
      std::memcpy(next, &bits, width());
      next += width();
    });
  }

 private:
  Bounds limits_;
  TensorPtr source_;
};

}  // namespace

bool is_plain_integer(ElementType type) { return is_integer(type) && bit_width(type) >= 8; }

Bounds bounds_of_elements(const Tensor& tensor) {
  if (tensor.element_count() == 0) return {0, 0};
  if (!is_plain_integer(tensor.type) || !tensor.bytes) return bounds_of_type(tensor.type);
  Bounds bounds{Bounds::kSaturated, -Bounds::kSaturated};
  for_each_integer(tensor, 0, tensor.element_count(),
                   [&](Int128 number) { bounds = hull(bounds, {number, number}); });
  return bounds;
}

TensorPtr clamped_tensor(const TensorPtr& tensor, ElementType type, const Bounds& limits) {
  return std::make_shared<const Tensor>(Tensor{
      .type = type, .dims = tensor->dims, .bytes = std::make_shared<ClampedBytes>(tensor, type, limits)});
}

}  // namespace onnx_rewrite
