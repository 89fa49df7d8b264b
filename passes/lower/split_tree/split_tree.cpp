// A Split with more than --max-outputs outputs becomes a tree of narrower ones.
//
//   a, b, c, d = Split(x, [1, 2, 3, 4])   =>   t, c, d = Split(x, [3, 3, 4])
//                                              a, b    = Split(t, [1, 2])
//
// Sizes that are known only at run time are computed in the graph, which takes opset 13. Before that,
// equal parts can be cut again and again, as long as their number has small factors.
#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "analysis/functions.h"
#include "analysis/shapes/buffers.h"
#include "options/values.h"
#include "passes/lower/inner_edges.h"
#include "passes/lower/split_tree/group_sizes.h"
#include "passes/lower/tree.h"
#include "rewrite/pass.h"
#include "rewrite/refusals.h"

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

/// The most outputs that a node of this Split's tree may have: `max_outputs`, or fewer where the options
/// limit bindings and that is what it takes to meet the limit.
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

struct Layout {
  Branch tree;
  bool is_even = false;
};

OrRefusal<Layout> choose_layout(const Node& split, SplitParts::Kind kind, size_t width) {
  const size_t count = split.outputs().size();
  Branch smallest = smallest_tree(count, width);
  if (kind == SplitParts::Kind::kKnown || kind == SplitParts::Kind::kFromInput)
    return Layout{std::move(smallest)};

  const int64_t opset = split.graph().opset();
  const Attribute* axis = split.attribute("axis");
  const auto* reference = axis ? axis->as<AttributeReference>() : nullptr;
  const bool can_compute =
      opset >= 13 && (!reference || is_attribute_always_given(split.graph(), reference->name));
  std::optional<Branch> even = opset < 18 ? even_tree(count, width) : std::nullopt;
  if (even && (!can_compute || even->node_count() == smallest.node_count()))
    return Layout{*std::move(even), true};
  if (can_compute) return Layout{std::move(smallest)};
  if (opset >= 13)
    return decline("depends-on-caller", "some calls of its function leave out the axis '{}'",
                   reference->name);
  return decline(
      kOpsetCode,
      "its axis length is known only at run time, and at opset {} Split takes no computed sizes. Export "
      "the model at opset 13 or later",
      opset);
}

class TreeWriter {
 public:
  TreeWriter(Builder& builder, GroupSizes sizes, InnerEdges edges)
      : builder_(builder), sizes_(sizes), edges_(edges) {}

  void write(const Branch& branch, Operand input) {
    const Node& subject = builder_.subject();
    NewNode split{.op = "Split", .inputs = {input}};
    if (branch.leaf_count() == subject.outputs().size()) split.replaces = &subject;
    if (const Attribute* axis = subject.attribute("axis")) split.attributes.push_back(*axis);
    sizes_.attach(branch, split);
    for (const Branch& child : branch.children) {
      split.outputs.push_back(
          child.is_leaf() ? subject.output(child.begin)
                          : builder_.fresh(fmt::format("parts_{}_to_{}", child.begin, child.end - 1)));
    }
    const Operands groups = split.outputs;
    builder_.add(std::move(split));
    for (size_t i = 0; i < groups.size(); ++i) {
      if (!branch.children[i].is_leaf()) write(branch.children[i], edges_.cross(groups[i]));
    }
  }

 private:
  Builder& builder_;
  GroupSizes sizes_;
  InnerEdges edges_;
};

Outcome split_tree(const Node& split, Context& context) {
  const size_t width = tree_width(split, context);
  if (width < 2 || split.outputs().size() <= width) return kNotACandidate;
  if (split.is_too_new()) return too_new(split);
  const OrRefusal<SplitParts> parts = read_split_parts(split, context.shapes);
  if (!parts) return parts.refusal();
  const OrRefusal<Layout> layout = choose_layout(split, parts->kind, width);
  if (!layout) return layout.refusal();

  Builder builder(split);
  TreeWriter writer{builder, GroupSizes(builder, *parts, layout->is_even),
                    InnerEdges::of_parts(builder, context.shapes)};
  writer.write(layout->tree, split.input(0));
  return builder.finish(fmt::format("its {} outputs now come from {} Splits", split.outputs().size(),
                                    layout->tree.node_count()));
}

void set_max_outputs(PassOptions& options, const std::string& text) {
  options.max_outputs = parse_integer(text, 2);
}

}  // namespace

Pass split_tree_pass() {
  Pass pass =
      with_one_rule({.name = "split-tree",
                     .summary = "Replace a wide Split with a tree of narrow ones",
                     .enabled_by = EnabledBy::kDefault,
                     .enforces_limit = true,
                     .options = {{{"max-outputs", "N", "The most outputs that a Split may have (default 6)"},
                                  set_max_outputs}}},
                    split_tree, {"Split"}, Rule::Kind::kLower);
  pass.rules.front().sees_newer_versions = true;
  return pass;
}

}  // namespace onnx_rewrite
