#include "passes/optimize/simplify/common_subexpressions.h"

#include <absl/hash/hash.h>

#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/operators/attributes.h"
#include "analysis/operators/effects.h"
#include "analysis/quantization.h"
#include "analysis/shapes/buffers.h"
#include "analysis/shapes/shapes.h"
#include "ir/graph.h"
#include "rewrite/apply/redirect.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::simplify_rules {
namespace {

/// Each graph keeps its own copy of such a constant, so it counts by its content.
TensorPtr small_constant(const Value* value) {
  constexpr uint64_t kLargest = 1024;
  TensorPtr tensor = constant_of(value);
  return tensor && tensor->byte_size() <= kLargest ? tensor : nullptr;
}

bool is_same_input(const Value* a, const Value* b) {
  return a == b || (small_constant(a) && is_same_value(a, b));
}

bool is_same_call(const Node& a, const Node& b) {
  const auto are_both_given = [](const Value* first, const Value* second) { return !first == !second; };
  return &a.op() == &b.op() && std::ranges::equal(a.inputs(), b.inputs(), is_same_input) &&
         std::ranges::equal(a.outputs(), b.outputs(), are_both_given) && have_same_attributes(a, b);
}

size_t hash_of_dim(const Dim& dim) {
  size_t hash = absl::HashOf(dim.constant());
  for (const Term& term : dim.terms()) {
    hash = absl::HashOf(hash, term.coefficient);
    for (const AtomPtr& atom : term.atoms) {
      hash = absl::HashOf(hash, atom->kind, atom->symbol_id);
      for (const Dim& operand : atom->operands) hash = absl::HashOf(hash, hash_of_dim(operand));
    }
  }
  return hash;
}

/// An Identity is a gain only in place of a whole node that computes, and takes few types in old opsets.
bool is_worth_merging(const Node& node, const Node& twin, ShapeAnalysis& shapes) {
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    const Value* output = node.output(i);
    if (!output || !has_fixed_reader(*output) || can_hand_over(*twin.output(i), *output)) continue;
    const ElementType type = shapes.element_type(*output);
    const bool has_kernel = bit_width(type) >= (is_floating(type) ? 16 : 8);
    if (node.outputs().size() > 1 || node.is("Constant") || !has_kernel) return false;
  }
  return true;
}

}  // namespace

Outcome CommonSubexpressions::merge(const Node& node) {
  ++time_;
  if (!node.subgraphs().empty()) {
    owner_times_[&node] = time_;
    return kNotACandidate;
  }
  // Quantizers repeat their nodes on purpose, one for each reader. An Identity that is left names an output.
  if (is_qdq(&node) || node.is("Identity") || is_quantized_unit(node)) return kNotACandidate;
  const Node* twin = find_same_sizes(node);
  if (!twin) twin = find_same_node(node);
  if (!twin || !is_worth_merging(node, *twin, shapes_)) return kNotACandidate;
  if (!is_free_of_effects(node))
    return decline("unknown-operator", "it repeats '{}', but may do more than compute its outputs",
                   twin->label());
  if (!is_repeatable(node)) return kNotACandidate;

  Builder builder(node);
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (node.output(i)) builder.redirect(*node.output(i), *twin->output(i));
  }
  return builder.finish(fmt::format("was dropped, since '{}' gives the same", twin->label()));
}

void CommonSubexpressions::expect(const Patch& patch) {
  for (const auto& [from, to] : patch.redirects) {
    if (!has_fixed_reader(*from)) continue;
    const size_t hash = hash_of_value(to);
    value_hashes_[from] = hash;
  }
}

size_t CommonSubexpressions::hash_of_value(const Value* value) {
  if (const auto found = value_hashes_.find(value); found != value_hashes_.end()) return found->second;
  const TensorPtr tensor = small_constant(value);
  return tensor ? value_hashes_[value] = hash_of(*tensor) : absl::HashOf(value);
}

size_t CommonSubexpressions::hash_of_node(const Node& node) {
  size_t hash = absl::HashOf(&node.op(), hash_of_attributes(node));
  for (const Value* input : node.inputs()) hash = absl::HashOf(hash, hash_of_value(input));
  for (const Value* output : node.outputs()) hash = absl::HashOf(hash, output != nullptr);
  // ONNX's shape inference does not see a Constant of an enclosing graph.
  return node.is("Constant") ? absl::HashOf(hash, &node.graph()) : hash;
}

const Node* CommonSubexpressions::find_same_node(const Node& node) {
  const Node* twin = find_or_record(hash_of_node(node), node);
  return twin && is_same_call(*twin, node) ? twin : nullptr;
}

const Node* CommonSubexpressions::find_same_sizes(const Node& node) {
  const auto holds_sizes = [&](const Value* input) { return sizes_.contains(input); };
  if (node.outputs().size() != 1 || !node.output(0)) return nullptr;
  if (!node.is("Shape") && !node.is("Size") && std::ranges::none_of(node.inputs(), holds_sizes))
    return nullptr;
  const Facts& facts = shapes_.of(*node.output(0));
  if (!facts.contents || !facts.shape) return nullptr;
  const auto awaits_run = [&](const Value* input) { return holds_sizes(input) && sizes_.at(input); };
  const bool is_late = node.is_one_of({"Shape", "Size"}) && node.input(0)
                           ? !byte_size(shapes_.of(*node.input(0)))
                           : std::ranges::any_of(node.inputs(), awaits_run);
  sizes_[node.output(0)] = is_late;
  size_t hash = absl::HashOf(facts.type, facts.shape->size());
  for (const Dim& dim : *facts.shape) hash = absl::HashOf(hash, hash_of_dim(dim));
  for (const Dim& dim : *facts.contents) hash = absl::HashOf(hash, hash_of_dim(dim));
  const Node* twin = find_or_record(hash, node);
  if (!twin || twin->outputs().size() != 1 || !twin->output(0)) return nullptr;
  if (!is_late && awaits_run(twin->output(0)))
    return nullptr;  // A runtime could fold this one, and not its twin.
  const Facts& other = shapes_.of(*twin->output(0));
  const bool is_same_tensor = other.type == facts.type && other.contents &&
                              have_same_shape(*twin->output(0), *node.output(0), shapes_) &&
                              std::ranges::equal(*other.contents, *facts.contents, is_same);
  return is_same_tensor ? twin : nullptr;
}

const Node* CommonSubexpressions::find_or_record(size_t hash, const Node& node) {
  size_t deadline = time_;
  for (const Graph* scope = &node.graph(); scope; scope = scope->parent()) {
    const auto found = seen_.find({scope, hash});
    if (found != seen_.end() && found->second.time < deadline && !found->second.node->is_removed())
      return found->second.node;
    if (scope->owner()) deadline = owner_times_[scope->owner()];
  }
  seen_[{&node.graph(), hash}] = {&node, time_};
  return nullptr;
}

}  // namespace onnx_rewrite::simplify_rules
