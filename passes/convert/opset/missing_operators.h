// Going down, an operator that the older opset lacks is lowered, by the rules that serve a target too.
#pragma once

#include "rewrite/lowering/draft.h"
#include "rewrite/rule.h"

namespace onnx_rewrite::opset {

/// For a node whose operator has a new version at its graph's opset.
bool needs_lowering(const Node& node, ShapeAnalysis& shapes);

/// In the node's own opset. Refuses if no rule can.
Patch lower_operator(const Node& node, Context& context, DraftSpace& drafts);

}  // namespace onnx_rewrite::opset
