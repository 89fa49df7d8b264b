// Vectorized conversions between doubles and the raw data of float, double, float16 and bfloat16.
#pragma once

#include <optional>
#include <span>

#include "ir/element_type.h"
#include "ir/tensor.h"

// Compiles a function for AVX2 as well, and picks at start-up. Neither form fuses operations, so both
// give the same bits.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define ONNX_REWRITE_VECTORIZED [[gnu::target_clones("avx2", "default")]]
#else
#define ONNX_REWRITE_VECTORIZED
#endif

namespace onnx_rewrite {

struct FloatRange {
  double smallest_normal;
  double largest;
};

/// Nothing for a type that the functions below do not take.
std::optional<FloatRange> float_range(ElementType type);

void widen(ElementType type, const char* raw_data, std::span<double> numbers);

/// Rounds each number once, to the nearest and ties to even.
void narrow(ElementType type, std::span<const double> numbers, char* raw_data);

/// Rounds the numbers to `type`.
TensorPtr make_floating_tensor(ElementType type, Dims dims, std::span<const double> numbers);

/// NaN if there is one among the numbers.
double largest_magnitude(ElementType type, std::span<const char> raw_data);

}  // namespace onnx_rewrite
