#pragma once

#include <array>
#include <string_view>

namespace onnx_rewrite {

/// What a rewrite does to results, from the strongest promise to the weakest.
enum class Fidelity {
  kExact,     ///< The same arithmetic on the same values.
  kRounding,  ///< The same mathematics, rounded at different points.
  kUnproven,  ///< A user's rule, which is meant to keep the mathematics.
  kLossy,     ///< Different mathematics.
};

constexpr std::string_view fidelity_name(Fidelity fidelity) {
  constexpr std::array<std::string_view, 4> kNames{"exact", "rounding", "unproven", "lossy"};
  return kNames[static_cast<size_t>(fidelity)];
}

}  // namespace onnx_rewrite
