#include "ir/runtime_operators.h"

#include <algorithm>
#include <string>

#include "ir/operator.h"

namespace onnx_rewrite {
namespace {

// As of ONNX Runtime 1.32. A test compares this with the installed one.
constexpr std::string_view kMicrosoftOperators =
    " Attention AttnLSTM BeamSearch BiasAdd BiasDropout BiasGelu BiasSoftmax BiasSplitGelu "
    "BifurcationDetector BitmaskBiasDropout BitmaskDropout BranchwiseRMSNorm CDist CausalConvWithState "
    "ComplexMul ComplexMulConj ConvStateReplay ConvTransposeWithDynamicPads CropAndResize "
    "DecoderAttention DecoderMaskedMultiHeadAttention DecoderMaskedSelfAttention DequantizeBFP "
    "DequantizeLinear DequantizeWithOrder DynamicQuantizeLSTM DynamicQuantizeMatMul "
    "DynamicSparseAttention DynamicTimeWarping EPContext EmbedLayerNormalization EngramGate ExpandDims "
    "FastGelu FusedConv FusedGemm FusedMatMul FusedMatMulActivation GatedAdd GatedDeltaNet "
    "GatedDeltaNetStateReplay GatedRMSNorm GatedRelativePositionBias GatherBlockQuantized GatherND "
    "GatherPacked Gelu GemmFastGelu GemmFloat8 GemmaRotaryEmbedding GreedySearch GridSample GroupNorm "
    "GroupQueryAttention HyperConnectionLowRankMix HyperConnectionPostMix HyperConnectionPreMix Inverse "
    "Irfft IsAllFinite LinearAttention LinearAttentionGate LongformerAttention MRotaryEmbedding "
    "Mamba2Verify MatMulBlockQuantizedFp4Weight MatMulBlockQuantizedFp8Weight MatMulBnb4 MatMulFpQ4 "
    "MatMulInteger16 MatMulIntegerToFloat MatMulNBits MatMulNBitsMlp MatMulNBitsQLoRA MatMulNBitsQkv "
    "MatMulPacked MaxpoolWithMask MoE MoEGroupRouter MoEPacked MulInteger MultiHeadAttention MurmurHash3 "
    "NGramHashMapping NGramRepeatBlock NhwcConv NhwcFusedConv NhwcMaxPool PackedAttention "
    "PackedMultiHeadAttention PackedSparseAttentionIndexer PackedSparseAttentionIndexerMerge Pad "
    "PagedAttention QAttention QEmbedLayerNormalization QGemm QLinearAdd QLinearAveragePool QLinearConcat "
    "QLinearConv QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearReduceMean QLinearSigmoid "
    "QLinearSoftmax QLinearWhere QMoE QOrderedAttention QOrderedGelu QOrderedLayerNormalization "
    "QOrderedLongformerAttention QOrderedMatMul QuantizeBFP QuantizeLinear QuantizeWithOrder QuickGelu "
    "RMSNormRotary Range ReduceSumInteger RelativePositionBias RemovePadding RestorePadding Rfft "
    "RotaryEmbedding RouterGateUpProj SampleOp Sampling ScaledSiLU SkipGroupNorm SkipLayerNormalization "
    "SkipSimplifiedLayerNormalization Snpe SparseAttention SparseAttentionIndexer SparsePagedAttention "
    "SparseToDenseMatMul SpeculativePrefixCommit SwiGLU Tokenizer TorchEmbedding TransposeMatMul Trilu "
    "UnfoldTensor Unique VarlenCausalConvWithState VarlenNGramHashMapping WhisperBeamSearch "
    "WordConvEmbedding ";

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
