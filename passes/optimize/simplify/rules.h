// The rules of simplify that are not text in rules/. Each gets only nodes of the operators that its row of
// the table names, and only those that have a first input and a first output.
#pragma once

#include "rewrite/pass.h"

namespace onnx_rewrite::simplify_rules {

NodeRewrite drop_neutral_operand;
NodeRewrite drop_expand_before_broadcast;
NodeRewrite merge_clips;

NodeRewrite merge_casts;
NodeRewrite resolve_cast_like;

NodeRewrite merge_reshapes;
NodeRewrite merge_axis_lists;
NodeRewrite merge_transposes;

NodeRewrite drop_whole_slice;
NodeRewrite merge_slices;
NodeRewrite drop_whole_gather;
NodeRewrite reshape_gather_index;

NodeRewrite drop_empty_parts;
NodeRewrite drop_rejoined_split;
NodeRewrite merge_concats;

NodeRewrite merge_pad_into_conv;

NodeRewrite pick_from_constructed;
NodeRewrite concat_constructed;
NodeRewrite split_without_sequence;

}  // namespace onnx_rewrite::simplify_rules
