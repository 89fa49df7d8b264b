#pragma once

#include <filesystem>

#include "ir/tensor.h"

namespace onnx_rewrite {

/// Reads a NumPy array of booleans or little-endian numbers.
TensorPtr read_npy(const std::filesystem::path& path);

}  // namespace onnx_rewrite
