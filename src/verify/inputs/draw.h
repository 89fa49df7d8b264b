// Seeded values that suit an input.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "runtime/run_value.h"
#include "verify/inputs/sizes.h"

namespace onnx_rewrite {

enum class Spread {
  kMixed,     ///< Both signs.
  kPositive,  ///< For roots, logarithms and scales.
  kNegative,
  kModest,  ///< Positive, with integers of 0 where no range is known: the most likely to be accepted.
  kCalm,    ///< Small, with settings such as a speed at 1: the least likely to make a model run away.
};

enum class Overrides { kNone, kFloats, kIntegers };

/// Where zeros stand: one at an end of each mask, or a first row of them in the other floats.
enum class Padding { kNone, kBehindMasks, kBeforeMasks, kFirstRow };

struct Recipe {
  Spread spread = Spread::kMixed;
  Padding padding = Padding::kNone;
  Overrides overrides = Overrides::kNone;  ///< Which inputs that have a default get another value.
  std::map<std::string, double> choices;   ///< An input that has choices and is not here takes its first.
  std::optional<size_t> landmark;          ///< Each input that has so many is drawn around that one.
  bool is_large = false;                   ///< Images get values up to 255, and other data large ones too.
};

/// Whether `Recipe::is_large` applies to it. Settings, indices and masks keep their values.
bool takes_large_values(const InputSpec& input, const Dims& dims);

/// For a padding in front.
bool takes_padding(Padding padding, const InputSpec& input, const Dims& dims);

/// A value for each input of `sizing` and each overridden one, unless it is `given`.
Feeds draw_feeds(const Interface& interface, const Sizing& sizing, const Recipe& recipe, Feeds given,
                 uint64_t seed);

}  // namespace onnx_rewrite
