// Runs the model on the user's test data, and sees which values leave float16's range.
#pragma once

#include <functional>
#include <unordered_map>

#include "ir/model.h"
#include "rewrite/options.h"

namespace onnx_rewrite::float16 {

/// Each chosen value that does, with the sentence that says so. Without test data, nothing runs.
std::unordered_map<const Value*, Refusal> find_measured_faults(
    const Model& model, const PassOptions& options, const std::function<bool(const Value&)>& is_chosen);

}  // namespace onnx_rewrite::float16
