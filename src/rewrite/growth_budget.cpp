#include "rewrite/growth_budget.h"

#include <algorithm>

namespace onnx_rewrite {

uint64_t GrowthBudget::negligible_bytes() const { return std::clamp<uint64_t>(limit_ / 1024, 64, 128); }

bool GrowthBudget::allows(const Node& asker, uint64_t bytes) {
  const bool fits = is_open_ && bytes <= limit_ - spent_;
  if (!fits) waiting_[&asker] = bytes;
  return fits;
}

bool GrowthBudget::is_worth_opening() const {
  uint64_t asked = 0;
  for (const auto& [asker, bytes] : waiting_) asked += bytes;
  // Each reader of a shared weight asks for a copy, but the last needs none. So at least half is spent.
  return !waiting_.empty() && asked / 2 <= limit_;
}

}  // namespace onnx_rewrite
