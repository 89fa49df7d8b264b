#pragma once

#include <vector>

#include "ir/model.h"
#include "rewrite/outcome.h"

namespace onnx_rewrite {

enum class Fit { kAsItIs, kAfterConversion };

/// Whether the function's body can stand in place of these calls, in a model that imports `opsets`.
OrRefusal<Fit> check_fit(const Function& function, const std::vector<const Node*>& calls,
                         const Opsets& opsets);

}  // namespace onnx_rewrite
