#pragma once

#include <memory>
#include <span>

#include "ir/model.h"
#include "rewrite/report.h"

namespace onnx_rewrite {

/// That of a refusal whose sentence is advice on a newer opset.
inline constexpr std::string_view kFasterOpsetCode = "faster-opset";

/// Runs the passes in order, over every graph and function, again and again until none fires.
PipelineReport run_passes(std::unique_ptr<Model>& model, std::span<const Pass* const> passes,
                          const PassOptions& options);

}  // namespace onnx_rewrite
