// The many ways in which a Split says how long its parts are, as one.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/shapes/shapes.h"
#include "rewrite/builder.h"
#include "rewrite/outcome.h"

namespace onnx_rewrite {

struct SplitParts {
  enum class Kind {
    kKnown,        ///< `sizes` has them.
    kEqual,        ///< The axis length, known at run time, over the number of parts.
    kLastSmaller,  ///< The same rounded up, and the last part takes what is left.
    kFromInput,    ///< The node's second input has them at run time.
  };

  Kind kind = Kind::kKnown;
  std::vector<int64_t> sizes;
};

/// Equal parts of `length`, rounded up. The last takes what is left, which may be less than nothing.
std::vector<int64_t> rounded_up_parts(int64_t length, int64_t count);

OrRefusal<SplitParts> read_split_parts(const Node& split, ShapeAnalysis& shapes);

/// For a new Split that has only its data so far.
void set_split_sizes(Builder& builder, NewNode& split, const std::vector<int64_t>& sizes);

}  // namespace onnx_rewrite
