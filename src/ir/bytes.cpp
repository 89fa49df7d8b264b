#include "ir/bytes.h"

#include <utility>

namespace onnx_rewrite {
namespace {

class MemoryBytes final : public Bytes {
 public:
  explicit MemoryBytes(std::string content) : content_(std::move(content)) {}

  uint64_t size() const override { return content_.size(); }

  void read(uint64_t offset, std::span<char> out) const override {
    content_.copy(out.data(), out.size(), offset);
  }

 private:
  std::string content_;
};

}  // namespace

std::string Bytes::read_all() const {
  std::string content(size(), '\0');
  read(0, content);
  return content;
}

void ElementBytes::read(uint64_t offset, std::span<char> out) const {
  const size_t lead = offset % width_;
  if (lead == 0 && out.size() % width_ == 0) {
    read_elements(offset, out);
    return;
  }
  std::string whole_elements((lead + out.size() + width_ - 1) / width_ * width_, '\0');
  read_elements(offset - lead, whole_elements);
  whole_elements.copy(out.data(), out.size(), lead);
}

BytesPtr bytes_in_memory(std::string content) { return std::make_shared<MemoryBytes>(std::move(content)); }

}  // namespace onnx_rewrite
