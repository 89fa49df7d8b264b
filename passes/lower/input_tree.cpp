// A Concat, Max, Min or Sum with more than --max-inputs inputs becomes several narrower ones.
//
//   y = Concat(a, b, c, d)   =>   y = Concat(Concat(a, b), c, d)
//
// Floating-point addition is not associative, so Sum becomes a chain that adds in the same order.
// So do Max and Min where they may broadcast, since that decides whether 0 or -0 wins a tie.
// Einsum and Mean cannot be regrouped without changing their results, and are declined.
#include <algorithm>
#include <utility>

#include "analysis/shapes/shapes.h"
#include "options/values.h"
#include "passes/lower/inner_edges.h"
#include "passes/lower/tree.h"
#include "rewrite/pass.h"
#include "rewrite/refusals.h"

namespace onnx_rewrite {
namespace {

/// Adds the node for the inputs from `begin` up to `end`. The one for all of them takes the subject's place.
Operand combine(Builder& builder, InnerEdges& edges, Operands inputs, size_t begin, size_t end) {
  const Node& subject = builder.subject();
  const bool is_root = end - begin == subject.inputs().size();
  const Operand output =
      is_root ? subject.output(0) : builder.fresh(fmt::format("inputs_{}_to_{}", begin, end - 1));
  builder.add({.op = subject.op().name,
               .inputs = std::move(inputs),
               .outputs = {output},
               .attributes = subject.attributes(),
               .replaces = is_root ? &subject : nullptr});
  return is_root ? output : edges.cross(output);
}

Operand write_tree(Builder& builder, InnerEdges& edges, const Branch& branch) {
  if (branch.is_leaf()) return builder.subject().input(branch.begin);
  Operands inputs;
  for (const Branch& child : branch.children) inputs.push_back(write_tree(builder, edges, child));
  return combine(builder, edges, std::move(inputs), branch.begin, branch.end);
}

void write_chain(Builder& builder, InnerEdges& edges, size_t width) {
  const ValueList terms = builder.subject().inputs();
  Operand total = terms.front();
  for (size_t next = 1; next < terms.size();) {
    Operands inputs{total};
    while (inputs.size() < width && next < terms.size()) inputs.emplace_back(terms[next++]);
    total = combine(builder, edges, std::move(inputs), 0, next);
  }
}

/// Whether a Concat, Max or Min gives the same bits however its inputs are grouped.
bool is_associative(const Node& node, ShapeAnalysis& shapes) {
  const Value& first = *node.input(0);
  if (node.is("Concat") || is_integer(shapes.element_type(first))) return true;
  return std::ranges::all_of(node.inputs(), [&](const Value* input) {
    return input == &first || have_same_shape(first, *input, shapes);
  });
}

size_t most_inputs(const Node& node, const Context& context) {
  size_t most = context.options.max_inputs;
  const OperatorFacts* facts = context.judge ? facts_on(*context.options.target, node.op().name) : nullptr;
  if (!facts) return most;
  if (facts->max_inputs) most = std::min<size_t>(most, facts->max_inputs->value);
  const std::optional<BindingLimit> limit = binding_limit(*context.options.target);
  return limit && facts->binds ? std::min(most, limit->count - 1) : most;
}

Outcome input_tree(const Node& node, Context& context) {
  const size_t count = node.inputs().size();
  const size_t width = most_inputs(node, context);
  if (width < 2 || count <= width) return kNotACandidate;
  if (node.is_too_new()) return too_new(node);
  if (node.is("Einsum") || node.is("Mean")) {
    return decline("not-regroupable", "it has {} inputs, and taking them in groups would change its result",
                   count);
  }
  if (node.outputs().size() != 1 || !node.output(0) || std::ranges::count(node.inputs(), nullptr) > 0) {
    return decline("malformed", "one of its inputs or its output is missing");
  }

  Builder builder(node);
  if (node.is("Sum")) {
    InnerEdges edges = InnerEdges::of_arithmetic(builder, context.shapes);
    write_chain(builder, edges, width);
    return builder.finish(fmt::format("its {} inputs are now added in a chain", count));
  }
  InnerEdges edges = InnerEdges::of_selection(builder, context.shapes);
  if (!is_associative(node, context.shapes)) {
    write_chain(builder, edges, width);
    return builder.finish(fmt::format("its {} inputs are now compared in a chain", count));
  }
  const Branch tree = smallest_tree(count, width);
  write_tree(builder, edges, tree);
  return builder.finish(fmt::format("its {} inputs now go through {} nodes", count, tree.node_count()));
}

void set_max_inputs(PassOptions& options, const std::string& text) {
  options.max_inputs = parse_integer(text, 2);
}

}  // namespace

Pass input_tree_pass() {
  Pass pass = with_one_rule(
      {.name = "input-tree",
       .summary = "Replace a wide Concat, Max, Min or Sum with narrow ones",
       .enforces_limit = true,
       .options = {{{"max-inputs", "N", "The most inputs of a Concat, Max, Min or Sum (default 6)"},
                    set_max_inputs}}},
      input_tree, {"Concat", "Einsum", "Max", "Mean", "Min", "Sum"}, Rule::Kind::kLower);
  pass.rules.front().sees_newer_versions = true;
  return pass;
}

}  // namespace onnx_rewrite
