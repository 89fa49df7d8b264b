#pragma once

#include "rewrite/pattern/match.h"
#include "rewrite/pattern/text_rule.h"

namespace onnx_rewrite::pattern {

/// The patch that puts the replacement in the place of the match's root. The other nodes of the match go
/// only if nothing else reads them.
Outcome replace(const TextRule& rule, const Form& form, const Match& match, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::pattern
