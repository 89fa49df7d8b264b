#pragma once

#include <cstdint>
#include <set>

#include "ir/model.h"
#include "target/profile.h"

namespace onnx_rewrite {

/// For each bound on the opset that the model or one of its operators is outside of, the nearest opset
/// inside. It infers no shapes, so the check may find nothing where this does.
std::set<int64_t> wanted_opsets(const Model& model, const Profile& profile);

/// The one at which lowering has the most operators to choose from.
int64_t broadest_opset(const Profile& profile);

}  // namespace onnx_rewrite
