#include "io/save/byte_chain.h"

#include <utility>

namespace onnx_rewrite {

void ByteChain::append(std::string_view literal) {
  size_ += literal.size();
  links_.back().literal += literal;
}

void ByteChain::append(BytesPtr payload) {
  size_ += payload->size();
  links_.back().payload = std::move(payload);
  links_.emplace_back();
}

void ByteChain::append(const ByteChain& chain) {
  for (const Link& link : chain.links_) {
    append(link.literal);
    if (link.payload) append(link.payload);
  }
}

}  // namespace onnx_rewrite
