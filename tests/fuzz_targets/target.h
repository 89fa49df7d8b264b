// What the fuzz targets share. A target is one source file that includes this and defines `fuzz`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string_view>

#include "io/file/paths.h"
#include "onnx_rewrite/error.h"

namespace onnx_rewrite::tests {

/// May refuse the input by throwing an `Error` that blames it. Any other exception is a finding.
void fuzz(std::string_view input);

inline void require(bool promise, const char* description) {
  if (!promise) throw std::logic_error(description);
}

/// Writes into TMPDIR, which `./dev fuzz-parsers` sets to a scratch folder of the target's own.
inline std::filesystem::path scratch_file(std::string_view name, std::string_view content) {
  std::filesystem::path path = temporary_folder() / name;
  std::filesystem::remove(path);  // Some file systems flush a file that is truncated.
  require((std::ofstream(path, std::ios::binary) << content).flush().good(), "TMPDIR is writable");
  return path;
}

}  // namespace onnx_rewrite::tests

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace onnx_rewrite;
  try {
    tests::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kBadResult) throw;
  }
  return 0;
}
