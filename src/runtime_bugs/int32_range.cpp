// Versions: 1.24.
// Seen: the runtime computes sizes as int64 whatever their type, and then refuses an int32 Range over them.
// Done: such a Range stays int64.
#include <algorithm>

#include "analysis/constants/constants.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

/// Whether sizes and constants alone decide the node's operands. A dynamic size counts too, since the runtime
/// trusts the shapes that a model states, and a session may fix any named dimension. In doubt, they do.
bool follows_from_sizes(const Node& node) {
  constexpr int kMostSteps = 256;
  std::vector<const Value*> pending(node.inputs().begin(), node.inputs().end());
  for (int step = 0; step < kMostSteps && !pending.empty(); ++step) {
    const Value* value = pending.back();
    pending.pop_back();
    if (!value || constant_of(value)) continue;
    const Node* producer = value->producer();
    if (!producer) return false;
    if (!producer->is("Shape") && !producer->is("Size"))
      pending.insert(pending.end(), producer->inputs().begin(), producer->inputs().end());
  }
  return true;
}

}  // namespace

std::optional<Refusal> find_range_over_sizes(const Node& node) {
  const auto is_stored = [](const Value* input) { return constant_of(input) != nullptr; };
  if (!node.is("Range") || std::ranges::all_of(node.inputs(), is_stored) || !follows_from_sizes(node))
    return std::nullopt;
  return decline("runtime-inference",
                 "ONNX Runtime may not load an int32 Range over sizes. -O computes it ahead if they are "
                 "fixed, as by --dim");
}

}  // namespace onnx_rewrite::runtime_bugs
