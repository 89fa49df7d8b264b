// How large a value's numbers may get, as far as the graph and its weights tell.
#pragma once

#include <span>

#include "analysis/shapes/shapes.h"
#include "ir/float16.h"
#include "ir/node.h"

namespace onnx_rewrite::float16 {

/// What inputs and activations are taken to reach. Its square is just beyond float16.
inline constexpr double kOrdinaryPeak = 256;

struct Magnitude {
  /// Those after `kCount` may be of any size. Of two that meet, the later one stays.
  enum class Kind {
    kPlain,
    kCount,       ///< Made of sizes, positions or other integers, and of constants.
    kLarge,       ///< A long sum, a position, or a huge number that marks elements.
    kUncentered,  ///< A norm's product with its inverse deviation, before the mean's is taken off.
    kExponential,
    kSquare,
    kInverse,
  };

  Kind kind = Kind::kPlain;
  double peak = kOrdinaryPeak;
  bool is_bound = false;  ///< `peak` is certain, and no guess.
  bool is_fixed = false;  ///< It is made of constants alone.
  bool is_rough = false;  ///< It carries a layer's rounding, so that more digits would add nothing.

  double typical() const { return is_bound ? peak : peak / kOrdinaryPeak; }
  bool is_open_ended() const { return kind > Kind::kCount; }
  bool overflows() const { return is_open_ended() || (kind == Kind::kPlain && peak > kLargestFloat16); }
  bool vanishes() const { return kind == Kind::kPlain && peak > 0 && typical() < kSmallestNormalFloat16; }
  bool is_in_range() const { return !overflows() && !vanishes(); }
  bool is_long_count() const { return kind == Kind::kCount && peak > kLargestExactFloat16Integer; }
};

/// Of a value whose elements may come from any of these.
Magnitude either_of(std::span<const Magnitude> choices);

/// Of the node's results. `operands` has one entry for each input, and a fixed zero for those without floats.
Magnitude magnitude_of_result(const Node& node, std::span<const Magnitude> operands, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::float16
