#pragma once

#include "analysis/shapes/frame.h"

namespace onnx_rewrite {

/// For a SequenceAt. Facts say nothing about a sequence's items, so this asks the node that made it.
void infer_sequence_item(NodeView& view, Frame& frame);
/// Likewise, the rank of a ConcatFromSequence.
void infer_joined_sequence(NodeView& view, Frame& frame);

}  // namespace onnx_rewrite
