// int32_data, int64_data and uint64_data hold their numbers as varints, whatever the element type.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/bytes.h"

namespace onnx_rewrite {

/// Nothing if the bytes are no sequence of whole varints.
std::optional<uint64_t> count_varints(const Bytes& packed);

/// The low `width` bytes of each of the `count` varints, decoded when they are read.
/// Reading from front to back is linear.
BytesPtr decode_varints(BytesPtr packed, uint64_t count, int width);

}  // namespace onnx_rewrite
