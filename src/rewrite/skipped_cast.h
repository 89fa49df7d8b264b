#pragma once

#include <optional>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// ONNX Runtime 1.24.2 skips a Cast that is read by a Cast to bool, even with its optimizer off, so that 0.5
/// comes out as true by way of int32. This finds a patch that would bring two such Casts together.
std::optional<Refusal> find_skipped_cast(const Patch& patch, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite
