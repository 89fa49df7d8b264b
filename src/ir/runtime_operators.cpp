#include "ir/runtime_operators.h"

#include <algorithm>
#include <string>

#include "ir/operator.h"

namespace onnx_rewrite {
namespace {

// As of ONNX Runtime 1.24. A test compares this with the installed one.
constexpr std::string_view kMicrosoftOperators =
    " Attention AttnLSTM BeamSearch BiasAdd BiasDropout BiasGelu BiasSoftmax BiasSplitGelu "
    "BifurcationDetector BitmaskBiasDropout BitmaskDropout CDist ComplexMul ComplexMulConj "
    "ConvTransposeWithDynamicPads CropAndResize DecoderAttention DecoderMaskedMultiHeadAttention "
    "DecoderMaskedSelfAttention DequantizeBFP DequantizeLinear DequantizeWithOrder DynamicQuantizeLSTM "
    "DynamicQuantizeMatMul DynamicTimeWarping EPContext EmbedLayerNormalization ExpandDims FastGelu "
    "FusedConv FusedGemm FusedMatMul FusedMatMulActivation GatedRelativePositionBias GatherBlockQuantized "
    "GatherND Gelu GemmFastGelu GemmFloat8 GemmaRotaryEmbedding GreedySearch GridSample GroupNorm "
    "GroupQueryAttention Inverse Irfft IsAllFinite LongformerAttention MatMulBnb4 MatMulFpQ4 "
    "MatMulInteger16 MatMulIntegerToFloat MatMulNBits MaxpoolWithMask MoE MulInteger MultiHeadAttention "
    "MurmurHash3 NGramRepeatBlock NhwcConv NhwcFusedConv NhwcMaxPool PackedAttention "
    "PackedMultiHeadAttention Pad PagedAttention QAttention QEmbedLayerNormalization QGemm QLinearAdd "
    "QLinearAveragePool QLinearConcat QLinearConv QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul "
    "QLinearReduceMean QLinearSigmoid QLinearSoftmax QLinearWhere QMoE QOrderedAttention QOrderedGelu "
    "QOrderedLayerNormalization QOrderedLongformerAttention QOrderedMatMul QuantizeBFP QuantizeLinear "
    "QuantizeWithOrder QuickGelu Range ReduceSumInteger RelativePositionBias RemovePadding RestorePadding "
    "Rfft RotaryEmbedding SampleOp Sampling SkipGroupNorm SkipLayerNormalization "
    "SkipSimplifiedLayerNormalization Snpe SparseAttention SparseToDenseMatMul Tokenizer TorchEmbedding "
    "TransposeMatMul Trilu UnfoldTensor Unique WhisperBeamSearch WordConvEmbedding ";

}  // namespace

bool is_runtime_operator(std::string_view domain, std::string_view name) {
  if (domain.empty())
    return std::ranges::find(kRuntimeOperatorsInDefaultDomain, name) !=
           kRuntimeOperatorsInDefaultDomain.end();
  if (domain == kMicrosoftDomain)
    return kMicrosoftOperators.find(' ' + std::string(name) + ' ') != std::string_view::npos;
  return domain.starts_with("com.microsoft.") || domain.starts_with("com.ms.internal");
}

}  // namespace onnx_rewrite
