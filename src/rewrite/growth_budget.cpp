#include "rewrite/growth_budget.h"

#include <algorithm>

namespace onnx_rewrite {

uint64_t GrowthBudget::negligible_bytes() const { return std::clamp<uint64_t>(limit_ / 1024, 64, 128); }

bool GrowthBudget::allows(uint64_t bytes) {
  const bool fits = bytes == 0 || (is_open_ && bytes <= limit_ - spent_);
  has_waiting_folds_ = has_waiting_folds_ || !fits;
  return fits;
}

}  // namespace onnx_rewrite
