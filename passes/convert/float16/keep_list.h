// What --keep-float names.
#pragma once

#include <string_view>

#include "ir/model.h"
#include "passes/convert/float16/options.h"

namespace onnx_rewrite::float16 {

/// The entry that names the node, its operator, one of its outputs or a scope around it. Else empty.
std::string_view entry_for(const Node& node, const Float16Options& options);

/// Throws a usage error for an entry that names nothing in the model, and no operator of ONNX either.
void require_known_entries(const Model& model, const Float16Options& options);

}  // namespace onnx_rewrite::float16
