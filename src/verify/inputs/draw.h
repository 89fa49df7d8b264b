// Seeded values that suit an input.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "runtime/run_value.h"
#include "verify/inputs/sizes.h"

namespace onnx_rewrite {

enum class Spread {
  kMixed,     ///< Both signs.
  kPositive,  ///< For roots, logarithms and scales.
  kNegative,
  kModest,  ///< Positive, with integers of 0 where no range is known: the most likely to be accepted.
};

enum class Overrides { kNone, kFloats, kIntegers };

struct Recipe {
  Spread spread = Spread::kMixed;
  bool pads_masks = false;                 ///< A mask ends in a zero, and is not all ones.
  Overrides overrides = Overrides::kNone;  ///< Which inputs that have a default get another value.
  std::map<std::string, double> choices;   ///< An input that has choices and is not here takes its first.
};

/// A value for each input of `sizing` and each overridden one, unless it is `given`.
Feeds draw_feeds(const Interface& interface, const Sizing& sizing, const Recipe& recipe, Feeds given,
                 uint64_t seed);

}  // namespace onnx_rewrite
