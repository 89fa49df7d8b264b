#include "passes/lower/split_tree/width.h"

#include <algorithm>
#include <vector>

#include "analysis/shapes/buffers.h"
#include "passes/lower/tree.h"

namespace onnx_rewrite {
namespace {

/// Counts the bindings of the trees that could stand in for one Split.
class TreeBindings {
 public:
  TreeBindings(const Node& split, ShapeAnalysis& shapes, BindingLimit limit)
      : limit_(limit), whole_(byte_size(shapes.of(*split.input(0)))) {
    for (const Value* part : split.outputs())
      parts_.push_back(part ? byte_size(shapes.of(*part)) : std::nullopt);
  }

  bool fits(const Branch& branch) const {
    if (branch.is_leaf()) return true;
    uint64_t count = bindings_of(branch);
    for (const Branch& child : branch.children) count += bindings_of(child);
    return count <= limit_.count &&
           std::ranges::all_of(branch.children, [&](const Branch& child) { return fits(child); });
  }

 private:
  uint64_t bindings_of(const Branch& branch) const {
    if (branch.leaf_count() == parts_.size()) return bindings_for(whole_, limit_.bytes);
    uint64_t bytes = 0;
    for (size_t i = branch.begin; i < branch.end; ++i) {
      if (!parts_[i]) return 1;
      bytes += *parts_[i];
    }
    return bindings_for(bytes, limit_.bytes);
  }

  BindingLimit limit_;
  std::optional<uint64_t> whole_;
  std::vector<std::optional<uint64_t>> parts_;
};

}  // namespace

size_t tree_width(const Node& split, Context& context) {
  const PassOptions& options = context.options;
  const OperatorFacts* facts = context.judge ? facts_on(*options.target, "Split") : nullptr;
  const size_t most = facts && facts->max_outputs
                          ? std::min<size_t>(options.max_outputs, facts->max_outputs->value)
                          : options.max_outputs;
  const std::optional<BindingLimit> limit = context.judge ? binding_limit(*options.target) : options.bindings;
  const size_t count = split.outputs().size();
  if (!limit || count <= 2 || !split.input(0)) return most;
  const TreeBindings bindings(split, context.shapes, *limit);
  for (size_t width = std::min(most, count); width >= 2; --width) {
    if (bindings.fits(smallest_tree(count, width))) return width;
  }
  return most;  // No tree helps, which the target's check will say.
}

}  // namespace onnx_rewrite
