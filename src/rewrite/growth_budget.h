#pragma once

#include <cstdint>
#include <unordered_map>

namespace onnx_rewrite {

class Node;

/// What all the folds of a run may add to the model between them.
///
/// It is all or nothing. If one run made as many of those folds as fit, the next would make as many again.
/// So the budget opens only once the other rewrites have settled, and if it then proves too small the job
/// starts over without it.
class GrowthBudget {
 public:
  explicit GrowthBudget(uint64_t limit) : limit_(limit) {}

  uint64_t limit() const { return limit_; }

  /// A result up to this size takes about the room of the node that it replaces, and does not count.
  uint64_t negligible_bytes() const;

  /// Whether folds that add this much can be made. If not, it notes that they wait at that node.
  bool allows(const Node& asker, uint64_t bytes);

  void spend(uint64_t bytes) { spent_ += bytes; }

  void open() { is_open_ = true; }
  void forget_waiting_folds() { waiting_.clear(); }

  /// Whether folds wait, and are not plainly too many.
  bool is_worth_opening() const;

  /// Whether some folds were made and others were not.
  bool is_split() const { return !waiting_.empty() && spent_ > 0; }

 private:
  uint64_t limit_;
  uint64_t spent_ = 0;
  bool is_open_ = false;
  std::unordered_map<const Node*, uint64_t> waiting_;
};

}  // namespace onnx_rewrite
