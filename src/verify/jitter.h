// Imitates other roundings, to measure how much a model's values depend on them.
#pragma once

#include "analysis/shapes/shapes.h"
#include "io/probes/probes.h"
#include "verify/paths.h"

namespace onnx_rewrite {

/// Two sets of factors, and their reciprocals, so that a near tie is pushed both ways.
inline constexpr int kJitterSamples = 4;

enum class Rounding {
  kOwn,      ///< That of each value's type.
  kFloat16,  ///< That of a model whose floats all became float16.
};

/// A plan that multiplies each rounded value by factors a few steps from 1. It refers to `paths` and
/// `shapes`.
ProbePlan jitter_plan(const Paths& paths, ShapeAnalysis& shapes, Rounding rounding, int sample);

}  // namespace onnx_rewrite
