#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "ir/model.h"

namespace onnx_rewrite {

/// A large tensor that a skeleton only points to.
struct DetachedTensor {
  TensorPtr tensor;
  std::string header;  ///< Its TensorProto without the numbers, serialized.
};

enum class CheckDepth {
  kNone,
  kStructure,  ///< The ONNX checker.
  kFull,       ///< And strict shape inference.
};

/// A model that is ready to be written.
struct EncodedModel {
  BytesPtr skeleton;  ///< The serialized ModelProto, with stand-ins for the detached tensors.
  std::vector<DetachedTensor> detached;

  /// What the ONNX checker objects to. It runs on another thread, beside the write.
  std::shared_future<std::optional<std::string>> fault;
};

EncodedModel encode_model(const Model& model, CheckDepth depth);

/// Starts to register ONNX's schemas, which the first check would otherwise wait for.
std::future<void> prepare_checker();

}  // namespace onnx_rewrite
