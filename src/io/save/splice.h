// Turns a skeleton into a model file, on the wire format, so that no payload is ever in a message.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "io/encoded_model.h"
#include "io/save/byte_chain.h"

namespace onnx_rewrite {

/// Where a tensor's bytes are in a data file.
struct DataRange {
  std::string location;
  uint64_t offset = 0;
};

/// The model file with all its tensors in it.
ByteChain splice_inline(const EncodedModel& model);

/// The model file, with detached tensor N at `ranges[N]`.
ByteChain splice_external(const EncodedModel& model, std::span<const DataRange> ranges);

}  // namespace onnx_rewrite
