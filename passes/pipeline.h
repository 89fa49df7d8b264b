#pragma once

#include <span>
#include <string_view>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// Every pass, in the order in which they run.
std::span<const Pass> all_passes();

/// Null if there is none of that name.
const Pass* find_pass(std::string_view name);

/// For a name that a user gave. Throws a usage error that lists the passes.
const Pass& pass_named(std::string_view name);

}  // namespace onnx_rewrite
