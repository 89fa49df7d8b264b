#pragma once

#include <cstdint>
#include <memory>

#include "io/file/descriptor.h"
#include "ir/bytes.h"

namespace onnx_rewrite {

/// Holds computed bytes until they are written: the first in memory, and the rest in a temporary file without
/// a name. What it hands out outlives it.
class Spool {
 public:
  BytesPtr keep(BytesPtr bytes);

 private:
  uint64_t in_memory_ = 0;
  uint64_t in_file_ = 0;
  std::shared_ptr<const Descriptor> file_;
};

}  // namespace onnx_rewrite
