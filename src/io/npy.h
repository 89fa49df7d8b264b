#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

/// Reads a NumPy array of booleans or little-endian numbers.
TensorPtr read_npy(const std::filesystem::path& path);

/// Reads such arrays, with their names, from a file of `numpy.savez` or `numpy.savez_compressed`.
std::vector<std::pair<std::string, TensorPtr>> read_npz(const std::filesystem::path& path);

}  // namespace onnx_rewrite
