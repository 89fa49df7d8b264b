// Keeps the names that ONNX's inliner and its version converter make up from colliding.
#pragma once

#include "io/proto/messages.h"

namespace onnx_rewrite {

/// The inliner may give a new value the name of a `value_info` entry that describes none.
void drop_entries_without_value(onnx::GraphProto& graph);

/// The converter calls its values `_v_1`, `_v_2` and so on, afresh for every call. Hide the graph's own
/// names of that form before it runs, and separate its names afterwards, which also restores the hidden ones.
void hide_converter_like_names(onnx::GraphProto& graph);
void separate_converter_names(onnx::GraphProto& graph);

}  // namespace onnx_rewrite
