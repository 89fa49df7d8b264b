// Holds a candidate's outputs and inner values against the original's, and tells faults from rounding.
#pragma once

#include "verify/candidate.h"
#include "verify/verification.h"

namespace onnx_rewrite {

/// Fills in the status, the reason, and all that the runs show.
void compare_with_original(Candidate& candidate, Verification& verification);

}  // namespace onnx_rewrite
