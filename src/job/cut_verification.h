// Verifies a model whose new inputs cannot take the values that the original computes for them.
//
// It takes two steps: the cut alone against the original, and then the result against the cut alone.
#pragma once

#include "job/interface_phase.h"
#include "verify/verifier.h"

namespace onnx_rewrite {

/// Whether the user gives sizes, a range or test data to an input that a cut has made.
bool chooses_values_at_cut(const InterfacePhase& interface);

/// Takes the first step, and returns the verifier for the second. Each takes the `options` about its own
/// inputs.
Verifier verifier_from_cut(const Runtime& runtime, const InputFilePtr& input, const Model& candidate,
                           const InterfacePhase& interface, const RewriteRequest& request,
                           VerifyOptions options);

}  // namespace onnx_rewrite
