#include "passes/convert/float16/weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "analysis/constants/constants.h"
#include "ir/float16.h"
#include "ir/floats.h"

namespace onnx_rewrite::float16 {
namespace {

constexpr uint64_t kPieceBytes = uint64_t{128} << 10;  // Stays in the processor's cache.

class Float16Bytes final : public ElementBytes {
 public:
  Float16Bytes(BytesPtr floats, double peak) : ElementBytes(2), floats_(std::move(floats)), peak_(peak) {}

  double peak() const { return peak_; }
  uint64_t size() const override { return floats_->size() / 2; }

  void read_elements(uint64_t offset, std::span<char> out) const override {
    std::vector<float> numbers;
    for (size_t done = 0; done < out.size(); done += numbers.size() * width()) {
      numbers.resize(std::min<size_t>(kPieceBytes / sizeof(float), (out.size() - done) / width()));
      floats_->read((offset + done) * 2,
                    {reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(float)});
      round_to_float16(numbers, kMaskMagnitude, &out[done]);
    }
  }

 private:
  BytesPtr floats_;
  double peak_;
};

void for_each_piece(const Tensor& floats, const std::function<void(std::span<const char>)>& visit) {
  std::vector<char> piece;
  for (uint64_t offset = 0; offset < floats.bytes->size(); offset += piece.size()) {
    piece.resize(std::min(kPieceBytes, floats.bytes->size() - offset));
    floats.bytes->read(offset, piece);
    visit(piece);
  }
}

std::vector<double> finite_magnitudes(ElementType type, std::span<const char> piece) {
  std::vector<double> numbers(piece.size() * 8 / bit_width(type));
  widen(type, piece.data(), numbers);
  std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
  for (double& number : numbers) number = std::abs(number);
  return numbers;
}

double largest_finite(const Tensor& floats) {
  double largest = 0;
  for_each_piece(floats, [&](std::span<const char> piece) {
    if (const double peak = largest_magnitude(floats.type, piece); std::isfinite(peak)) {
      largest = std::max(largest, peak);
      return;
    }
    for (const double magnitude : finite_magnitudes(floats.type, piece))
      largest = std::max(largest, magnitude);
  });
  return largest;
}

}  // namespace

TensorPtr Weights::to_float16(const TensorPtr& floats) {
  const double peak = peak_of(floats);
  const auto recipe =
      std::make_shared<Float16Bytes>(floats->bytes, peak > kLargestFloat16 ? kMaskMagnitude : peak);
  return std::make_shared<Tensor>(
      Tensor{.type = ElementType::kFloat16, .dims = floats->dims, .bytes = recipe});
}

TensorPtr stored_floats(const Value& value) {
  TensorPtr tensor = value.initializer() ? value.initializer() : constant_of(&value);
  if (const Node* fill = value.producer(); fill && fill->is("ConstantOfShape"))
    tensor =
        fill->attribute_or<TensorPtr>("value", make_float_tensor({1}, std::array{0.0F})).value_or(nullptr);
  return tensor && tensor->bytes && float_range(tensor->type) ? tensor : nullptr;
}

double Weights::peak_of(const TensorPtr& floats) {
  if (const auto* recipe = dynamic_cast<const Float16Bytes*>(floats->bytes.get())) return recipe->peak();
  const auto [entry, is_new] = peaks_.try_emplace(floats->bytes);
  if (is_new) entry->second = largest_finite(*floats);
  return entry->second;
}

double smallest_from(const Tensor& floats, double least) {
  double smallest = std::numeric_limits<double>::infinity();
  for_each_piece(floats, [&](std::span<const char> piece) {
    for (const double magnitude : finite_magnitudes(floats.type, piece)) {
      if (magnitude >= least) smallest = std::min(smallest, magnitude);
    }
  });
  return smallest;
}

}  // namespace onnx_rewrite::float16
