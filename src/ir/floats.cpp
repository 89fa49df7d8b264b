#include "ir/floats.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "ir/float16.h"

namespace onnx_rewrite {
namespace {

constexpr uint32_t kFloatSign = 0x8000'0000;
constexpr uint32_t kFloatInfinity = 0x7f80'0000;

/// Rounds to a format of 16 bits, whose numbers a float then holds exactly. Converting to float first
/// would round twice. Here the sum with a large power of two has room for just the bits to keep.
template <int64_t kFractionBits, int64_t kMinExponent>
float round_to_format(double number) {
  constexpr int64_t kBias = 1023;
  constexpr int64_t kBeyondFloat = 128;
  const double magnitude = std::abs(number);
  const auto exponent = static_cast<int32_t>(std::bit_cast<uint64_t>(magnitude) >> 52);
  const int64_t clamped =
      std::min<int32_t>(std::max<int32_t>(exponent, kBias + kMinExponent), kBias + kBeyondFloat);
  const auto lever = std::bit_cast<double>((clamped + 52 - kFractionBits) << 52);
  return static_cast<float>(std::copysign((magnitude + lever) - lever, number));
}

// Each format converts one element without a branch, so that the loops below vectorize.
struct Double {
  using Bits = int64_t;
  static double decode(Bits bits) { return std::bit_cast<double>(bits); }
  static Bits encode(double number) { return std::bit_cast<Bits>(number); }
};

struct Float {
  using Bits = int32_t;
  static double decode(Bits bits) { return std::bit_cast<float>(bits); }
  static Bits encode(double number) { return std::bit_cast<Bits>(static_cast<float>(number)); }
};

struct Bfloat16 {
  using Bits = int16_t;
  static double decode(Bits bits) { return std::bit_cast<float>(bits << 16); }
  static Bits encode(double number) {
    return static_cast<Bits>(std::bit_cast<uint32_t>(round_to_format<7, -126>(number)) >> 16);
  }
};

/// Shifted by 13 bits, a float16 is a float that is 2^112 times too small, subnormals included.
struct Float16 {
  using Bits = int16_t;
  static constexpr uint32_t kInfinity = 0x7c00;

  static double decode(Bits bits) {
    const uint32_t magnitude = bits & 0x7fff;
    const auto finite = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude << 13) * 0x1p112F);
    const uint32_t special = kFloatInfinity * static_cast<uint32_t>(magnitude >= kInfinity);
    return std::bit_cast<float>(finite | special | ((bits << 16) & kFloatSign));
  }
  static Bits encode(double number) {
    const auto bits = std::bit_cast<uint32_t>(round_to_format<10, -14>(number) * 0x1p-112F);
    const uint32_t magnitude = bits & ~kFloatSign;
    const uint32_t quiet_nan = 0x200 * static_cast<uint32_t>(magnitude > kFloatInfinity);
    return static_cast<Bits>(std::min(magnitude >> 13, +kInfinity) | quiet_nan | ((bits & kFloatSign) >> 16));
  }
};

template <typename Bits>
Bits load(const char* raw_data, size_t index) {
  Bits bits = 0;
  std::memcpy(&bits, raw_data + index * sizeof(Bits), sizeof(Bits));
  return bits;
}

template <typename Format>
ONNX_REWRITE_VECTORIZED void widen_all(const char* __restrict raw_data, double* __restrict numbers,
                                       size_t count) {
  for (size_t i = 0; i < count; ++i) numbers[i] = Format::decode(load<typename Format::Bits>(raw_data, i));
}

template <typename Format>
ONNX_REWRITE_VECTORIZED void narrow_all(const double* __restrict numbers, char* __restrict raw_data,
                                        size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const typename Format::Bits bits = Format::encode(numbers[i]);
    std::memcpy(raw_data + i * sizeof(bits), &bits, sizeof(bits));
  }
}

/// Without the sign, floats are ordered like their bits.
template <typename Format>
ONNX_REWRITE_VECTORIZED double largest_of_all(std::span<const char> raw_data) {
  using Bits = Format::Bits;
  const size_t count = raw_data.size() / sizeof(Bits);
  Bits largest = 0;
  for (size_t i = 0; i < count; ++i) {
    largest = std::max<Bits>(largest, load<Bits>(raw_data.data(), i) & std::numeric_limits<Bits>::max());
  }
  return Format::decode(largest);
}

/// As `round_to_format` does it, in lanes half as wide: the sum's low bits are the result's fraction.
ONNX_REWRITE_VECTORIZED void halve_all(const float* __restrict numbers, char* __restrict raw_data,
                                       size_t count, int32_t largest_finite) {
  constexpr int32_t kInfinity = kFloatInfinity;
  constexpr auto kLargest = std::bit_cast<int32_t>(static_cast<float>(kLargestFloat16));
  constexpr auto kOverflow = std::bit_cast<int32_t>(0x1p16F);
  constexpr auto kSmallestNormal = std::bit_cast<int32_t>(0x1p-14F);
  for (size_t i = 0; i < count; ++i) {
    const auto bits = std::bit_cast<int32_t>(numbers[i]);
    const int32_t magnitude = bits & std::numeric_limits<int32_t>::max();
    // Sums in place of choices, which the compiler would turn into branches around the addition.
    const int32_t beyond = -static_cast<int32_t>(magnitude > kLargest);
    const int32_t special = -static_cast<int32_t>(magnitude >= kInfinity);
    const int32_t kept = std::min(magnitude, kLargest) + (beyond & (largest_finite - kLargest)) +
                         (special & (kOverflow - largest_finite));
    const int32_t exponent = std::max(kept & kInfinity, kSmallestNormal);
    const int32_t lever = exponent + (13 << 23);
    const int32_t steps =
        std::bit_cast<int32_t>(std::bit_cast<float>(kept) + std::bit_cast<float>(lever)) - lever;
    const int32_t quiet_nan = 0x200 * static_cast<int32_t>(magnitude > kInfinity);
    const auto half = static_cast<int16_t>((steps + ((exponent - kSmallestNormal) >> 13)) | quiet_nan |
                                           ((bits >> 16) & 0x8000));
    std::memcpy(raw_data + i * sizeof(half), &half, sizeof(half));
  }
}

template <typename Visitor>
auto with_format(ElementType type, Visitor visit) {
  switch (type) {
    case ElementType::kDouble: return visit(Double());
    case ElementType::kFloat: return visit(Float());
    case ElementType::kBfloat16: return visit(Bfloat16());
    case ElementType::kFloat16: return visit(Float16());
    default: throw std::logic_error("a type without a float range was converted");
  }
}

}  // namespace

std::optional<FloatRange> float_range(ElementType type) {
  switch (type) {
    case ElementType::kDouble: return FloatRange{0x1p-1022, std::numeric_limits<double>::max()};
    case ElementType::kFloat: return FloatRange{0x1p-126, std::numeric_limits<float>::max()};
    case ElementType::kBfloat16: return FloatRange{0x1p-126, 0x1.fep127};
    case ElementType::kFloat16: return FloatRange{0x1p-14, 65504};
    default: return std::nullopt;
  }
}

void widen(ElementType type, const char* raw_data, std::span<double> numbers) {
  with_format(type,
              [&]<typename Format>(Format) { widen_all<Format>(raw_data, numbers.data(), numbers.size()); });
}

void narrow(ElementType type, std::span<const double> numbers, char* raw_data) {
  with_format(type,
              [&]<typename Format>(Format) { narrow_all<Format>(numbers.data(), raw_data, numbers.size()); });
}

void round_to_float16(std::span<const float> numbers, float beyond_range, char* raw_data) {
  halve_all(numbers.data(), raw_data, numbers.size(), std::bit_cast<int32_t>(beyond_range));
}

double largest_magnitude(ElementType type, std::span<const char> raw_data) {
  return with_format(type, [&]<typename Format>(Format) { return largest_of_all<Format>(raw_data); });
}

TensorPtr make_floating_tensor(ElementType type, Dims dims, std::span<const double> numbers) {
  std::string raw_data(numbers.size() * bit_width(type) / 8, '\0');
  narrow(type, numbers, raw_data.data());
  return make_tensor(type, std::move(dims), std::move(raw_data));
}

}  // namespace onnx_rewrite
