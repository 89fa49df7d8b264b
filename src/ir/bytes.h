#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace onnx_rewrite {

/// An immutable run of bytes that need not be in memory: a range of a file, a buffer, or a recipe.
class Bytes {
 public:
  virtual ~Bytes() = default;

  virtual uint64_t size() const = 0;

  /// Fills `out` from `offset` on. The range has to lie inside the bytes.
  virtual void read(uint64_t offset, std::span<char> out) const = 0;

  std::string read_all() const;
};

/// For a recipe that computes whole elements of `width` bytes, and is asked for a range that cuts one.
void read_from_whole_elements(const Bytes& bytes, size_t width, uint64_t offset, std::span<char> out);

using BytesPtr = std::shared_ptr<const Bytes>;

BytesPtr bytes_in_memory(std::string content);

}  // namespace onnx_rewrite
