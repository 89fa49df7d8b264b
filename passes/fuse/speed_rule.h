// What the passes that only save time have in common.
#pragma once

#include "passes/fuse/idiom_forms.h"
#include "passes/lower/operators/replacement.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {

/// `rewrite` is shown only nodes that have a first input and a first output.
Rule speed_rule(std::string name, std::string summary, void (*rewrite)(lower::Replacement&),
                std::vector<std::string> operators, Fidelity fidelity = Fidelity::kRounding);

/// No speed is worth a change next to Q/DQ, or in the last bit before a step.
std::optional<Refusal> review_speed_patch(Patch& patch, Context& context);

/// Ends the rule with a refusal that the summary turns into advice. `what` is a plural.
[[noreturn]] void refuse_until_opset(int64_t opset, std::string_view what);

/// Ends the rule with a refusal if ONNX Runtime could only now join the norm and an Add before it, since its
/// CPU kernel for that is slower than even the spelled-out norm.
void refuse_slow_skip_norm(const fuse::Norm& norm, lower::Replacement& to);

}  // namespace onnx_rewrite
