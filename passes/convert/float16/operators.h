// The operators that the pass knows, by what they do to the size of their numbers.
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/shapes/shapes.h"
#include "ir/node.h"

namespace onnx_rewrite::float16 {

enum class Family {
  kUnknown,
  kMoves,       ///< It copies elements.
  kKeepsSize,   ///< No result is much larger than its operands.
  kSaturates,   ///< Every result is small.
  kArithmetic,  ///< Each has a rule of its own.
  kSums,
  kAverages,
  kLayer,   ///< It sums products with a weight, or normalizes safely.
  kNorm,    ///< It holds squares or exponentials on the way to a result of ordinary size.
  kRounds,  ///< It makes whole numbers.
  kReadsShape,
};

Family family_of(const Node& node);

/// Whether the input only adds to what a layer computes, so that it is no loss if it rounds to zero.
bool is_bias(const Node& node, size_t input);

/// Whether the input says how to treat the data, as Resize's scales do, and has a type of its own.
bool is_setting(const Node& node, size_t input);

/// How many elements a sum or an average adds up for one result. Infinity if that is not known.
double term_count(const Node& node, ShapeAnalysis& shapes);

/// Whether the node multiplies a value by itself, or raises it to a power above 1.
bool is_square(const Node& node);

/// Whether a layer's operator only multiplies, as it does to make angles of positions and frequencies.
bool is_outer_product(const Node& node, ShapeAnalysis& shapes);

/// The number that an operand is made of, by no more than Casts and changes of shape.
std::optional<double> stored_number(const Value* value);

}  // namespace onnx_rewrite::float16
