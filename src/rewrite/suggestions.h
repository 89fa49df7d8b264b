#pragma once

#include "rewrite/report.h"

namespace onnx_rewrite {

/// What else the user could ask for.
void add_suggestions(const Model& model, const PassOptions& options, PipelineReport& pipeline);

/// Adds a sentence for each rule of the user's that matched nothing, in any round.
void name_idle_user_rules(const PassOptions& options, PipelineReport& pipeline);

}  // namespace onnx_rewrite
