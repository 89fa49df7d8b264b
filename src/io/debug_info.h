// What exporters note about the source code that they traced, in the messages that the IR keeps as bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace onnx_rewrite {

/// The ONNX messages that have metadata and a doc string.
enum class Annotated { kModel, kFunction, kGraph, kNode, kValueInfo, kTensor };

/// The message without PyTorch's metadata and without a stack trace for a doc string. Nothing if it has
/// neither.
std::optional<std::string> without_debug_info(Annotated kind, std::string_view encoded);

}  // namespace onnx_rewrite
