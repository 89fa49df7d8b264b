// The nodes that a fold removes, and the other readers of the values between them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "passes/optimize/folding/channels.h"
#include "rewrite/builder.h"

namespace onnx_rewrite {

using Nodes = std::vector<const Node*>;

/// Whether a further reader of a value sees none of the channels that change, or why it does.
using ReaderCheck = std::function<std::optional<Refusal>(const Node&)>;

/// The nodes beside `reader` that read the value and do not mind if its numbers change: Shape, Size and
/// each Slice that passes `check_slice`. Any other use is a refusal.
OrRefusal<Nodes> find_other_users(const Value& value, const Node& reader,
                                  const ReaderCheck& check_slice = nullptr);

/// Lets each of them read `replacement`, which has the shape of what it read.
void redirect(Builder& builder, const Nodes& other_users, Operand replacement);

/// Consecutive nodes that together scale and shift each channel.
struct Run {
  Nodes nodes;  ///< In the graph's order.
  Nodes other_users;
  Affine affine;

  /// Removes the nodes. With an `addend`, one Add stays: `output = input + addend`.
  void replace(Builder& builder, const TensorPtr& addend, Operand input, Operand output,
               const Node& place) const;

  /// Such as "was folded into the Conv 'c', with the Add next to it".
  std::string describe(const Node& layer, const Node& subject, bool leaves_add) const;
};

}  // namespace onnx_rewrite
