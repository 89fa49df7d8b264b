// A rewrite's report, for people.
#pragma once

#include <string>

#include "job/rewrite_job.h"

namespace onnx_rewrite {

/// A few aligned lines about a job that has finished.
std::string summary(const RewriteReport& report);

/// A line for each output, and the verdict.
std::string summary(const Verification& verification);

/// Every rewrite that was made and every candidate that was declined.
std::string explanation(const PipelineReport& pipeline);

/// Such as `Split 'split_3' in If_1/then_branch`.
std::string node_text(const Remark& remark);

}  // namespace onnx_rewrite
