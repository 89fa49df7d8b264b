#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/bytes.h"

namespace onnx_rewrite {

/// The content of a file that is yet to be written: bytes in memory, between payloads that are not.
class ByteChain {
 public:
  struct Link {
    std::string literal;
    BytesPtr payload;  ///< Follows the literal. Null only in the last link.
  };

  void append(std::string_view literal);
  void append(BytesPtr payload);
  void append(const ByteChain& chain);

  uint64_t size() const { return size_; }
  const std::vector<Link>& links() const { return links_; }

 private:
  std::vector<Link> links_{1};
  uint64_t size_ = 0;
};

}  // namespace onnx_rewrite
