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
  // Folds ask for more than they take: one may stand in for another, and a weight's last reader needs no
  // copy. So only trying tells, but in a large graph a try that fails doubles the time.
  constexpr size_t kManyFolds = 1000;
  constexpr uint64_t kHopeless = 4;
  uint64_t asked = 0;
  for (const auto& [asker, bytes] : waiting_) asked += bytes;
  return !waiting_.empty() && (waiting_.size() < kManyFolds || asked / kHopeless <= limit_);
}

}  // namespace onnx_rewrite
