#pragma once

#include <span>
#include <string_view>

#include "io/encoded_model.h"
#include "io/load/data_files.h"
#include "io/load/parsed_model.h"
#include "ir/tensor.h"

namespace onnx_rewrite {

/// Turns tensor messages into tensors, and checks each payload's length, which the ONNX checker never
/// gets to see. It empties the messages as it goes. `name` is for error messages.
class TensorImporter {
 public:
  /// `detached` is for a skeleton, whose stand-ins become those tensors again.
  TensorImporter(const Payloads& payloads, DataFiles& data_files,
                 std::span<const DetachedTensor> detached = {})
      : payloads_(payloads), data_files_(data_files), detached_(detached) {}

  TensorPtr import(onnx::TensorProto& proto, std::string_view name);
  SparseTensorPtr import(onnx::SparseTensorProto& proto, std::string_view name);

  /// Moves an external tensor's bytes into its message.
  void make_inline(onnx::TensorProto& proto);

 private:
  Payload take_inline_payload(onnx::TensorProto& proto, std::string_view name) const;
  void take_external_payload(onnx::TensorProto& proto, std::string_view name, Tensor& tensor);

  const Payloads& payloads_;
  DataFiles& data_files_;
  std::span<const DetachedTensor> detached_;
};

}  // namespace onnx_rewrite
