#pragma once

#include <optional>

#include "ops/split.h"
#include "passes/lower/tree.h"
#include "rewrite/builder.h"

namespace onnx_rewrite {

/// Tells each Split of a tree how long its outputs are, computing that in the graph where it has to.
class GroupSizes {
 public:
  /// `is_even`: every Split of the tree makes equal parts, and so needs no sizes.
  GroupSizes(Builder& builder, const SplitParts& parts, bool is_even);

  /// Adds the sizes of the branch's children to `split`, in the form that the opset requires.
  void attach(const Branch& branch, NewNode& split);

 private:
  void add_part_length();
  Operand from_part_length(const Branch& branch);
  Operand from_input(const Branch& branch);

  Builder& builder_;
  const SplitParts& parts_;
  bool is_even_;
  Operand part_length_;
  Operand shortfall_;               // By how much the last part is shorter.
  std::optional<Operand> offsets_;  // Where each part starts, and the last one ends.
};

}  // namespace onnx_rewrite
