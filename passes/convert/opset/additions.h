// The operator versions that only add: element types, optional operands, attributes whose default keeps the
// old meaning, or a clearer text. When ONNX gains an opset, read its changelog and extend this list or
// history.cpp.
#pragma once

#include <array>

#include "passes/convert/opset/history.h"

namespace onnx_rewrite::opset {

// ONNX Runtime has ThresholdedRelu and LayerNormalization before their opsets, with the same meaning.
inline constexpr auto kAdditions = std::to_array<Change>({
    {7, "AveragePool"},
    {8, "MaxPool"},
    {9, "Cast Flatten Gemm Greater Less MatMul PRelu"},
    {10, "AveragePool MaxPool ThresholdedRelu"},
    {11,
     "AveragePool Conv ConvTranspose DepthToSpace Equal Loop LpPool MaxPool MaxUnpool "
     "NonMaxSuppression"},
    {12, "ArgMax ArgMin Clip GatherND Max MaxPool Min ReduceMax ReduceMin"},
    {13,
     "Abs Add ArgMax ArgMin Cast Ceil Clip Concat Constant DepthToSpace Div Dropout Equal Erf Exp "
     "Expand Flatten Floor Gather GatherElements GatherND Gemm Greater Identity If IsNaN LRN Less Log "
     "Loop MatMul Max Mean Min Mod Mul Neg NegativeLogLikelihoodLoss NonZero"
     " Pad Pow Reciprocal ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
     "ReduceMin ReduceProd ReduceSumSquare Relu Reshape ScatterElements ScatterND Shape Sigmoid Sign "
     "Size Slice SoftmaxCrossEntropyLoss SpaceToDepth Sqrt Sub Sum Tanh Tile Transpose"},
    {14, "Add CumSum Div GRU Identity LSTM Mul RNN Relu Sub"},
    {15, "BatchNormalization Pow"},
    {16, "GreaterOrEqual Identity If LeakyRelu LessOrEqual Loop PRelu Scan ScatterElements ScatterND Where"},
    {17, "LayerNormalization"},
    {18, "LpPool OptionalGetElement OptionalHasElement ScatterElements ScatterND"},
    {19, "AveragePool Constant DequantizeLinear Equal Identity If Loop Pad Reshape Resize Scan Shape Size"},
    {20, "ConstantOfShape IsInf IsNaN ReduceMax ReduceMin"},
    {21,
     "Cast CastLike Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad "
     "QLinearMatMul Reshape Scan Shape Size Squeeze Transpose Unsqueeze"},
    {22,
     "Acos Acosh Asin Asinh Atan Atanh Bernoulli Conv ConvTranspose Cos Cosh DeformConv Det Dropout "
     "Elu EyeLike GRU GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample HardSigmoid HardSwish "
     "InstanceNormalization LSTM LpNormalization LpPool MaxRoiPool MaxUnpool Mish Multinomial "
     "NegativeLogLikelihoodLoss RNN RandomNormal RandomNormalLike RandomUniform RandomUniformLike "
     "RoiAlign Round Selu Sin Sinh Softplus Softsign Tan ThresholdedRelu"},
    {23,
     "Cast CastLike Constant ConstantOfShape Flatten Identity If Loop Pad Reshape Scan Shape Size "
     "Squeeze Transpose Unsqueeze"},
    {24,
     "Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad QuantizeLinear Reshape "
     "Scan Shape Size SplitToSequence Squeeze TopK Transpose Unsqueeze"},
    {25,
     "Attention Cast CastLike Constant ConstantOfShape DequantizeLinear Flatten Identity If Loop Pad "
     "QuantizeLinear Reshape Scan Shape Size Squeeze Transpose Unsqueeze"},
    {27, "Range"},
    {28,
     "BitShift Cast Celu Compress DepthToSpace DequantizeLinear Einsum OneHot Optional "
     "OptionalGetElement OptionalHasElement QuantizeLinear ReduceLogSum ReduceLogSumExp "
     "ReverseSequence SpaceToDepth Unique"},
    {29, "CausalConvWithState GatherND ScatterElements ScatterND"},
});

}  // namespace onnx_rewrite::opset
