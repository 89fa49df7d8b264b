#include "passes/optimize/fold_constants/constant_graph.h"

#include <utility>

namespace onnx_rewrite::fold {
namespace {

uint64_t size_of(const RunValue& value) {
  constexpr uint64_t kStringHeader = 2;
  uint64_t size = value.tensor ? value.tensor->byte_size() + kStringHeader * value.tensor->strings.size() : 0;
  for (const RunValue& item : value.items) size += size_of(item);
  return size;
}

}  // namespace

void Known::set_result(RunValue value) {
  if (value.tensor) facts = facts_of(value.tensor);
  bytes = size_of(value);
  result = std::move(value);
}

}  // namespace onnx_rewrite::fold
