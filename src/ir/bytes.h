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

/// A recipe that computes whole elements, even for a range that cuts one.
class ElementBytes : public Bytes {
 public:
  explicit ElementBytes(size_t width) : width_(width) {}
  void read(uint64_t offset, std::span<char> out) const final;

 protected:
  size_t width() const { return width_; }

 private:
  /// Both ends of the range lie between elements.
  virtual void read_elements(uint64_t offset, std::span<char> out) const = 0;

  size_t width_;
};

using BytesPtr = std::shared_ptr<const Bytes>;

BytesPtr bytes_in_memory(std::string content);

}  // namespace onnx_rewrite
