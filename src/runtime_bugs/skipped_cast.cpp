// Versions: 1.24, even with the optimizer off.
// Seen: a Cast that only Casts read is skipped. So 0.5, cast to int32 and then to bool, is true.
// Done: pairs already in the input are left alone. If a rewrite creates a new pair, an Abs is inserted into
// every pair. Where none can be, that rewrite is declined.
#include <algorithm>
#include <array>
#include <map>

#include "analysis/operators/kinds.h"
#include "analysis/ranges/conversions.h"
#include "analysis/ranges/ranges.h"
#include "analysis/shapes/branches.h"
#include "analysis/walk.h"
#include "ir/floats.h"
#include "ops/builders.h"
#include "rewrite/apply/applier.h"
#include "runtime_bugs/barriers.h"
#include "runtime_bugs/bugs.h"
#include "runtime_bugs/no_ops.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

/// A Cast to bool that may miss a conversion which turns a number into zero.
struct MisledCast {
  const Node* node = nullptr;
  ElementType read_type = ElementType::kUndefined;
  SkippedCasts::Losses losses;  ///< The conversions that lead up to it even with the optimizer off.
  bool is_direct = false;       ///< The two stand alone, so the runtime surely skips the first.
};

bool is_conversion(const Node* node) { return node && is_cast(*node); }

/// What separates two Casts, from the least to the most. The last is whatever only the optimizer removes.
enum class Between { kNothing, kCasts, kNoOps };

bool is_function_body(const Graph& graph) { return graph.function() && !graph.owner(); }

/// The optimizer folds such a reader away.
bool reads_sizes(const Use& use) { return use.node && use.node->is_one_of({"Shape", "Size"}); }

/// A no-op, a call or a function's output may lead to Casts too.
bool may_be_read_by_casts_alone(const Value& value) {
  return std::ranges::all_of(value.uses(), [&](const Use& use) {
    if (!use.node) return is_function_body(value.graph());
    const bool is_type_only = (use.node->is("CastLike") && use.index == 1) || reads_sizes(use);
    const bool passes_it_on =
        is_conversion(use.node) || use.node->op().function || operand_of_no_op(use.node);
    return is_type_only || (passes_it_on && &use.node->graph() == &value.graph());
  });
}

/// Looks through function calls, which the runtime inlines first.
class CastChains {
 public:
  CastChains(const Model& model, const AssumedRanges& declared) : shapes_(model), ranges_(shapes_, declared) {
    for_each_node(model, [&](const Node& node) {
      if (node.op().function) calls_[node.op().function].push_back(&node);
      if (is_conversion(&node)) casts_.push_back(&node);
    });
  }

  std::vector<MisledCast> misled() {
    std::vector<MisledCast> found;
    for (const Node* cast : casts_) {
      if (!may_give_bool(*cast)) continue;
      if (std::optional<MisledCast> entry = look_back_from(*cast)) found.push_back(*entry);
    }
    return found;
  }

 private:
  /// Spares most Casts the shape analysis.
  bool may_give_bool(const Node& cast) {
    const std::optional<int64_t> type = cast.attribute_or<int64_t>("to", 0);
    return (type.value_or(0) != 0 ? static_cast<ElementType>(*type)
                                  : shapes_.element_type(*cast.output(0))) == ElementType::kBool;
  }

  std::optional<MisledCast> look_back_from(const Node& cast) {
    MisledCast misled{&cast};
    bool is_misled = false;
    std::vector<std::pair<const Value*, Between>> pending{{cast.input(0), Between::kNothing}};
    std::set<const Value*> seen;
    while (!pending.empty()) {
      auto [value, between] = pending.back();
      pending.pop_back();
      if (!value || !seen.insert(value).second) continue;
      if (between != Between::kNoOps && !may_be_read_by_casts_alone(*value)) continue;
      if (std::ranges::any_of(value->uses(), reads_sizes)) between = Between::kNoOps;
      const Node* producer = value->producer();
      if (is_conversion(producer) && may_give_bool(*producer)) continue;  // What lies before is its matter.
      if (is_conversion(producer) && may_turn_into_zero(*producer)) {
        is_misled = true;
        // Of a longer chain the runtime drops some Casts and keeps others.
        const bool starts_chain = !is_conversion(producer->input(0)->producer());
        misled.is_direct = misled.is_direct || (between == Between::kNothing && starts_chain);
        if (between != Between::kNoOps)
          misled.losses.emplace(shapes_.element_type(*producer->input(0)), shapes_.element_type(*value));
      }
      if (is_conversion(producer))
        pending.emplace_back(producer->input(0), std::max(between, Between::kCasts));
      pending.emplace_back(operand_of_no_op(producer), Between::kNoOps);
      pending.emplace_back(source_in_fixed_branch(*value), Between::kNoOps);
      for (const Value* source : sources_across_calls(*value)) pending.emplace_back(source, between);
    }
    if (!is_misled) return std::nullopt;
    misled.read_type = shapes_.element_type(*cast.input(0));
    return misled;
  }

  /// The optimizer unwraps such a branch.
  const Value* source_in_fixed_branch(const Value& value) {
    const Graph* branch = value.producer() ? taken_branch(*value.producer(), shapes_) : nullptr;
    return branch ? branch->outputs()[output_index(value)].value : nullptr;
  }

  std::vector<const Value*> sources_across_calls(const Value& value) {
    std::vector<const Value*> sources;
    if (const Node* call = value.producer(); call && call->op().function) {
      const size_t index = output_index(value);
      const auto& outputs = call->op().function->body->outputs();
      if (index < outputs.size()) sources.push_back(outputs[index].value);
    } else if (value.is_graph_input() && is_function_body(value.graph())) {
      const size_t index = input_index(value);
      for (const Node* caller : calls_[value.graph().function()]) sources.push_back(caller->input(index));
    }
    return sources;
  }

  bool may_turn_into_zero(const Node& cast) {
    const ElementType from = shapes_.element_type(*cast.input(0));
    const ElementType to = shapes_.element_type(*cast.output(0));
    if (from == ElementType::kBool) return false;
    if (from == ElementType::kUndefined || to == ElementType::kUndefined) return true;
    if (!is_plain_number(from) || !is_plain_number(to)) return false;
    if (is_floating(from)) return !holds_all_of(to, from);
    return is_integer(to) && ranges_.of(*cast.input(0)).bounds.magnitude() >= Int128{1} << bit_width(to);
  }

  ShapeAnalysis shapes_;
  RangeAnalysis ranges_;
  std::map<const Function*, std::vector<const Node*>> calls_;
  std::vector<const Node*> casts_;
};

SkippedCasts::Losses losses_of(std::span<const MisledCast> misled) {
  SkippedCasts::Losses losses;
  for (const MisledCast& cast : misled) losses.insert(cast.losses.begin(), cast.losses.end());
  return losses;
}

/// A pair that meets even with the optimizer off counts for more.
size_t exposure_of(const MisledCast& cast) { return 1 + cast.losses.size(); }

/// Where a target lacks int64, this leaves it no more nodes to reject than the Cast did.
Patch compare_with_zero(const Node& cast) {
  Builder builder(cast);
  const Operand number = builder.call(cast_node(builder, cast.input(0), ElementType::kFloat));
  const Operand zero =
      builder.constant(make_floating_tensor(ElementType::kFloat, {}, std::array{0.0}), "zero");
  const Operand is_zero = builder.call("Equal", {number, zero});
  builder.add({.op = "Not", .inputs = {is_zero}, .outputs = {cast.output(0)}, .replaces = &cast});
  return builder.finish("");
}

/// Abs keeps zero apart from the rest, and no optimizer removes it. So does Neg, for a target without Abs.
std::optional<Patch> put_abs_before(const MisledCast& misled, Barriers& barriers) {
  const ElementType type = misled.read_type;
  const bool has_kernel = (is_integer(type) && bit_width(type) >= 8) || type == ElementType::kFloat ||
                          type == ElementType::kDouble || type == ElementType::kFloat16;
  if (!has_kernel) return std::nullopt;
  std::optional<Patch> patch = barriers.before(*misled.node, "Abs");
  if (!patch && (is_floating(type) || is_signed_integer(type))) patch = barriers.before(*misled.node, "Neg");
  if (!patch && type == ElementType::kInt64 && misled.node->graph().opset() >= 11)
    patch = barriers.if_allowed(compare_with_zero(*misled.node));
  return patch;
}

}  // namespace

SkippedCasts::SkippedCasts(Model& input, const PassOptions& options)
    : declared_(options.assumed_ranges), target_(options.target) {
  const std::vector<MisledCast> misled = CastChains(input, declared_).misled();
  losses_before_ = losses_of(misled);
  Barriers barriers(input, target_);
  for (const MisledCast& cast : misled)
    inseparable_before_ += put_abs_before(cast, barriers) ? 0 : exposure_of(cast);
  was_miscomputed_ = std::ranges::any_of(misled, &MisledCast::is_direct);
}

bool SkippedCasts::separate(Model& model, std::vector<std::string>& warnings,
                            std::optional<Refusal>& fault) const {
  const std::vector<MisledCast> misled = CastChains(model, declared_).misled();
  if (was_miscomputed_ && std::ranges::includes(losses_before_, losses_of(misled))) return false;
  if (was_miscomputed_) {
    warnings.emplace_back(
        "ONNX Runtime skips a Cast before a Cast to bool in the input, against the ONNX specification. The "
        "result follows the specification, so the two may differ there");
  }
  Barriers barriers(model, target_);
  Applier applier(model);
  size_t left = 0;
  bool changed = false;
  for (const MisledCast& cast : misled) {
    if (const std::optional<Patch> patch = put_abs_before(cast, barriers)) {
      applier.apply(*patch);
      changed = true;
      continue;
    }
    left += exposure_of(cast);
    if (left > inseparable_before_) {
      fault =
          decline("runtime-optimizer",
                  "ONNX Runtime may drop the integer Cast before '{}', so 0.5 becomes true instead of false",
                  cast.node->label());
    }
  }
  return changed;
}

}  // namespace onnx_rewrite::runtime_bugs
