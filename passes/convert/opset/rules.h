// The conversions of single nodes. history.cpp says at which opset each applies, and in which direction.
#pragma once

#include "passes/convert/opset/conversion.h"

namespace onnx_rewrite::opset {

using Convert = void(Conversion&);

// operands.cpp
Convert axes_to_input, axes_to_attribute, split_to_input, split_to_attribute, clip_to_inputs,
    clip_to_attributes, pad_to_inputs, pad_to_attributes, slice_to_inputs, slice_to_attributes,
    top_k_to_input, top_k_to_attribute, dft_to_input, dft_to_attribute, dropout_to_input,
    dropout_to_attribute, drop_dropout_mask;

// axes.cpp
Convert count_axes_from_front, count_slice_axes_from_front, check_scan_axes, state_norm_axes, flatten_softmax,
    transpose_softmax, spell_out_pad_axes, slice_shape;

// sizes.cpp
Convert count_split_outputs, size_split_outputs, drop_allowzero, check_pool_windows, check_branch_shapes,
    check_equal_shapes;

// resize.cpp
Convert upsample_to_input, upsample_to_attribute, upsample_to_resize, resize_to_upsample,
    state_resize_coordinates, drop_resize_coordinates, omit_resize_operands, fill_resize_operands,
    spell_out_resize_axes, state_roi_coordinates, drop_roi_coordinates, shorten_grid_mode, lengthen_grid_mode;

// types.cpp
Convert plain_constant, cast_exponent, per_tensor_quantization, state_quantization_precision,
    drop_quantization_types, drop_float8_attributes, check_float8_infinity, check_integer_mod;

// operators.cpp
Convert scatter_to_elements, elements_to_scatter, trilu_to_where, fill_to_expand, add_gemm_bias,
    gemm_to_matmul, expand_expm1, expand_log1p, scale_each_channel, inference_batch_norm,
    state_hamming_weights, drop_hamming_weights, widen_attention_mask;

// legacy.cpp
Convert drop_legacy_hints, align_broadcast, align_slope, require_test_mode;

/// Whether an Attention uses what came with the opset of its graph.
bool needs_newer_attention(const Node& attention, ShapeAnalysis& shapes);

}  // namespace onnx_rewrite::opset
