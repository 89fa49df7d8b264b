// float16's limits, and the quick way from float to it.
#pragma once

#include <span>

namespace onnx_rewrite {

inline constexpr double kLargestFloat16 = 65504;
inline constexpr double kSmallestNormalFloat16 = 0x1p-14;
inline constexpr double kLargestExactFloat16Integer = 2048;

/// To the nearest, and ties to even. A finite number that is too large gets the magnitude `beyond_range`.
void round_to_float16(std::span<const float> numbers, float beyond_range, char* raw_data);

}  // namespace onnx_rewrite
