#pragma once

#include <filesystem>

#include "io/loader.h"
#include "job/rewrite_job.h"

namespace onnx_rewrite {

/// Runs the input and the model at `result`, and fills in `report.verification`. If they disagree, finds
/// the rule and the node that are to blame and throws a bad-result error.
void require_same_results(const Runtime& runtime, const SourceFiles& input,
                          const std::filesystem::path& result, const RewriteRequest& request,
                          RewriteReport& report);

}  // namespace onnx_rewrite
