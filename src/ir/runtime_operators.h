// The operators that ONNX Runtime has beside ONNX's.
#pragma once

#include <array>
#include <string_view>

namespace onnx_rewrite {

/// What ONNX Runtime registers in the default domain. ONNX has some of them too, from a later opset on.
/// Includes every operator that ONNX calls experimental, since its checker prints a warning about those.
inline constexpr auto kRuntimeOperatorsInDefaultDomain = std::to_array<std::string_view>({
    "ATen",
    "Affine",
    "ConstantFill",
    "Crop",
    "DisentangledAttention_TRT",
    "DynamicSlice",
    "EfficientNMS_TRT",
    "GRUUnit",
    "GivenTensorFill",
    "ImageScaler",
    "LayerNormalization",
    "MeanVarianceNormalization",
    "MemcpyFromHost",
    "MemcpyToHost",
    "MultilevelCropAndResize_TRT",
    "ParametricSoftplus",
    "PyramidROIAlign_TRT",
    "Scale",
    "ScaledTanh",
    "SimplifiedLayerNormalization",
    "ThresholdedRelu",
});

bool is_runtime_operator(std::string_view domain, std::string_view name);

}  // namespace onnx_rewrite
