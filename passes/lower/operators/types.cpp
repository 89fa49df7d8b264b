// Integers and booleans that a back end cannot compute with, carried in a type that it has.
//
//   m = Unsqueeze(mask)            f = Cast<float>(mask)
//   y = Cast<float>(1 - m)    =>   y = 1 - Unsqueeze(f)
//
// A float carries a number exactly while that is small, and tells a large one from any small one. So it
// serves on the way to a float, a boolean, or a comparison with a small number, as long as no two large
// numbers are added. An int32 carries the low bits through sums and products, which is all of a valid index.
#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "analysis/constants/constants.h"
#include "analysis/operators/kinds.h"
#include "analysis/ranges/ranges.h"
#include "analysis/regions.h"
#include "passes/lower/operators/rules.h"
#include "target/judge.h"

namespace onnx_rewrite::lower {
namespace {

constexpr ElementType kByValue = ElementType::kFloat;
constexpr ElementType kByLowBits = ElementType::kInt32;

bool lies_within(const Value* value, int bits, Context& context) {
  return !value ||
         context.memory<RangeAnalysis>(context.shapes, AssumedRanges()).of(*value).bounds.magnitude() <=
             (Int128{1} << bits);
}

bool is_comparison(const Node& node) {
  return node.is_one_of({"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"});
}

Dims given_inputs(const Node& node) {
  Dims given = counting(std::ssize(node.inputs()));
  std::erase_if(given, [&](int64_t index) { return !node.input(index); });
  return given;
}

/// One node whose numbers a float holds exactly, with Casts around it.
void compute_in_float(Replacement& to) {
  const Node& node = to.node;
  Dims carried = moved_inputs(node);
  if (node.is_one_of({"ArgMax", "ArgMin", "ReduceMax", "ReduceMin", "ReduceSum", "TopK"})) carried = {0};
  if (node.is_one_of({"Abs", "Clip", "Max", "Min", "Neg", "Relu", "Sign"})) carried = given_inputs(node);
  if (carried.empty() || !node.is_standard() || !to.is_rejected_for("element-type")) return;
  const ElementType type = to.type(to.input(carried.front()));
  if (is_floating(type) || !supports(to.context.judge->profile(), "Cast", type)) return;
  const auto is_carried = [&](const Value* output) {
    return output && !node.is_one_of({"ArgMax", "ArgMin"}) && (!node.is("TopK") || output == node.output(0));
  };
  auto& ranges = to.context.memory<RangeAnalysis>(to.shapes, AssumedRanges());
  NewNode twin = to.copy();
  for (const int64_t index : carried) {
    if (!lies_within(&to.input(index), 24, to.context))
      refuse("unknown-range", "{}", ranges.describe(to.input(index)));
    twin.inputs[index] = to.as_float(to.input(index));
  }
  if (node.is("ReduceSum") && !lies_within(node.output(0), 24, to.context))
    refuse("unknown-range", "{}", ranges.describe(*node.output(0)));
  for (const Value* output : node.outputs()) twin.outputs.push_back(output ? to.fresh("float") : Operand());
  const Operands results = twin.outputs;
  to.add(std::move(twin));
  for (size_t i = 0; i < results.size(); ++i)
    to.give(is_carried(node.output(i)) ? to.cast(results[i], type) : results[i], i);
}

/// A back end may cast only between some pairs of types.
void cast_in_two_steps(Replacement& to) {
  if (!to.is_rejected_for("indirect-cast") && !to.is_rejected_for("int64-output") &&
      !to.is_rejected_for("to-bool"))
    return;
  const ElementType result = to.type(*to.node.output(0));
  if (result == ElementType::kBool) {
    to.give(to.call("Not", {to.call("Equal", {&to.input(0), to.scalar(0, to.type(to.input(0)))})}));
  } else {
    to.give(to.cast(to.cast(&to.input(0), ElementType::kInt32), result));
  }
}

/// A back end without int64 still takes it for the indices of a Gather.
void cast_by_lookup(Replacement& to) {
  constexpr int kMostBits = 22;
  const Value& data = to.input(0);
  const ElementType result = to.type(*to.node.output(0));
  if (to.type(data) != ElementType::kInt64 || (result != kByValue && result != kByLowBits)) return;
  const Bounds bounds = to.context.memory<RangeAnalysis>(to.shapes, AssumedRanges()).of(data).bounds;
  if (bounds.low < 0 || !lies_within(&data, kMostBits, to.context)) return;
  to.give(to.gather(to.positions(static_cast<int64_t>(bounds.high) + 1, result), &data, 0));
}

/// The rejected nodes that pass integers of one type to each other, and the nodes where those leave.
class IntegerRegion {
 public:
  IntegerRegion(const Node& start, ElementType type, Context& context)
      : context_(context), graph_(start.graph()), type_(type) {
    members = region_around(
        start, [&](const Value& value) { return has_type(&value) && !constant_of(&value); },
        [&](const Node& node) { return is_rejected(&node) || exit_of(node); });
    std::ranges::copy_if(members, std::back_inserter(exits),
                         [&](const Node* node) { return exit_of(*node).has_value(); });
  }

  struct Exit {
    ElementType carrier;
    Dims inputs;
  };

  bool has_type(const Value* value) const { return value && context_.shapes.element_type(*value) == type_; }
  bool is_rejected(const Node* node) const {
    return node && &node->graph() == &graph_ && context_.judge->rejection_of(*node);
  }

  /// Nothing unless the node reads the region's integers, and gives another type.
  std::optional<Exit> exit_of(const Node& node) const {
    if (node.is_one_of({"Gather", "GatherElements", "GatherND"}) && has_type(node.input(1)) &&
        !has_type(node.input(0)))
      return is_carried(node.input(1), kByLowBits) ? std::optional(Exit{kByLowBits, {1}}) : std::nullopt;
    if (!has_type(node.input(0)) || !is_rejected(&node) || !node.output(0)) return std::nullopt;
    if (is_comparison(node) && (is_small(node.input(0)) || is_small(node.input(1))))
      return Exit{kByValue, {0, 1}};
    const ElementType result = context_.shapes.element_type(*node.output(0));
    if (!node.is("Cast")) return std::nullopt;
    if (result == kByLowBits) return Exit{kByLowBits, {0}};
    const bool is_by_value =
        result == ElementType::kBool || result == ElementType::kFloat16 || result == kByValue;
    return is_by_value ? std::optional(Exit{kByValue, {0}}) : std::nullopt;
  }

  /// The inputs in which the node can compute with the carrier instead. Empty if it cannot.
  Dims carried_inputs(const Node& node, ElementType carrier) const {
    if (!is_rejected(&node)) return {};
    if (Dims moved = moved_inputs(node); !moved.empty() || type_ != ElementType::kInt64) return moved;
    if (node.is("Mul") && carrier == kByValue && wraps_by_design(node)) return {};
    if (node.is_one_of({"Mul", "Neg"})) return given_inputs(node);
    if (node.is_one_of({"Add", "Sub"}))
      return carrier == kByLowBits || is_small(node.input(0)) || is_small(node.input(1)) ? Dims{0, 1}
                                                                                         : Dims();
    if (carrier == kByLowBits) return node.is("CumSum") || is_sum_that_wraps(node) ? Dims{0} : Dims();
    if (node.is_one_of({"ReduceMax", "ReduceMin"})) return {0};
    return node.is_one_of({"Abs", "Clip", "Max", "Min"}) ? given_inputs(node) : Dims();
  }

  bool is_small(const Value* value) const { return lies_within(value, 20, context_); }

  /// Then a small result may come from numbers that no int32 holds.
  bool may_cancel() const {
    return std::ranges::any_of(members, [&](const Node* node) {
      return node->is_one_of({"Add", "Sub"}) && !is_small(node->input(0)) && !is_small(node->input(1));
    });
  }

  /// Whether the value can be computed in the carrier, so that it needs no Cast of its own.
  bool is_carried(const Value* value, ElementType carrier) const {
    const Node* producer = value->producer();
    if (!producer || &producer->graph() != &graph_) return false;
    if (producer->is_one_of({"ArgMax", "ArgMin"}) && producer->input(0)) {
      const ElementType searched = context_.shapes.element_type(*producer->input(0));
      return is_floating(searched) || searched == ElementType::kInt32;
    }
    if (producer->is("Cast"))
      return type_ == ElementType::kInt64 && is_rejected(producer) && is_plain_source(*producer);
    return !carried_inputs(*producer, carrier).empty() ||
           (is_small(value) && !carried_inputs(*producer, kByValue).empty());
  }

  std::vector<const Node*> members;
  std::vector<const Node*> exits;

 private:
  /// ONNX Runtime's ReduceSum of int32 saturates. A target without one gets a CumSum, which does not.
  bool is_sum_that_wraps(const Node& node) const {
    return node.is("ReduceSum") &&
           (!supports(context_.judge->profile(), "ReduceSum", kByLowBits) ||
            (lies_within(node.input(0), 30, context_) && lies_within(node.output(0), 30, context_)));
  }

  /// As a hash does, and a float would not. A factor of which nothing is known is taken to fit an int32.
  bool wraps_by_design(const Node& product) const {
    const auto is_known_to_be_wide = [&](const Value* factor) {
      const Int128 most =
          context_.memory<RangeAnalysis>(context_.shapes, AssumedRanges()).of(*factor).bounds.magnitude();
      return most > Int128{1} << 31 && (most < INT64_MAX || constant_of(factor));
    };
    return !lies_within(product.output(0), 62, context_) &&
           std::ranges::any_of(given_inputs(product),
                               [&](int64_t index) { return is_known_to_be_wide(product.input(index)); });
  }

  bool is_plain_source(const Node& cast) const {
    const ElementType source = cast.input(0) ? context_.shapes.element_type(*cast.input(0)) : type_;
    return source == ElementType::kBool || source == kByLowBits || source == kByValue;
  }

  Context& context_;
  const Graph& graph_;
  ElementType type_;
};

/// Computes what the exits of a region read once more, in their carriers. The region then loses its readers.
class Carrier {
 public:
  Carrier(Replacement& to, const IntegerRegion& region) : to_(to), region_(region) {}

  void replace(const Node& exit) {
    const auto [carrier, inputs] = *region_.exit_of(exit);
    NewNode twin = carried_twin(exit, inputs, carrier);
    to_.remove(exit);
    if (exit.is("Cast") && to_.type(*exit.output(0)) == carrier) {
      to_.give(twin.inputs[0], exit.output(0));
    } else if (exit.is("Cast") && to_.type(*exit.output(0)) == ElementType::kBool && to_.opset() >= 11) {
      // A runtime would merge a Cast with the one at the border.
      to_.give(to_.call("Not", {to_.call("Equal", {twin.inputs[0], to_.scalar(0, carrier)})}),
               exit.output(0));
    } else {
      to_.give(exit.is("GatherND") ? gather_flat(to_, exit, twin.inputs[1]) : to_.call(std::move(twin)),
               exit.output(0));
    }
    to_.place_at(exit);
  }

 private:
  NewNode carried_twin(const Node& node, const Dims& inputs, ElementType carrier) {
    NewNode twin = copy_of(node);
    for (const int64_t index : inputs) {
      if (!node.input(index)) refuse("malformed", "'{}' lacks an input", node.label());
      twin.inputs[index] = carry(*node.input(index), carrier);
    }
    return twin;
  }

  Operand carry(const Value& value, ElementType carrier) {
    constexpr int kDeepest = 200;
    if (const auto known = carried_.find({&value, carrier}); known != carried_.end()) return known->second;
    if (++depth_ > kDeepest) refuse("too-large", "its integers pass through over {} nodes", kDeepest);
    const Operand result =
        region_.is_carried(&value, carrier) ? recompute(value, carrier) : to_.cast(&value, carrier);
    --depth_;
    return carried_[{&value, carrier}] = result;
  }

  Operand recompute(const Value& value, ElementType carrier) {
    const Node& producer = *value.producer();
    if (producer.is_one_of({"ArgMax", "ArgMin"}))
      return to_.cast(position_of_extreme(to_, producer), carrier);
    if (producer.is("Cast")) return whole_numbers(*producer.input(0), carrier);
    const Dims inputs = region_.carried_inputs(producer, carrier);
    if (inputs.empty()) return to_.cast(carry(value, kByValue), carrier);
    if (producer.is("ReduceSum") && !supports(to_.context.judge->profile(), "ReduceSum", carrier))
      return last_running_sum(to_, producer, carry(*producer.input(0), carrier), carrier);
    NewNode twin = carried_twin(producer, inputs, carrier);
    for (const Value* output : producer.outputs())
      twin.outputs.push_back(carried_[{output, carrier}] = to_.fresh(type_name(carrier)));
    to_.add(std::move(twin));
    return carried_.at({&value, carrier});
  }

  /// As a Cast to an integer gives them.
  Operand whole_numbers(const Value& source, ElementType carrier) {
    const Node* producer = source.producer();
    if (carrier == kByLowBits && to_.type(source) == kByValue && region_.may_cancel()) {
      const Operand period = to_.scalar(0x1p32, kByValue);
      const Operand turns = to_.call("Add", {to_.call("Div", {&source, period}), to_.scalar(0.5, kByValue)});
      return to_.cast(to_.call("Sub", {&source, to_.call("Mul", {to_.call("Floor", {turns}), period})}),
                      carrier);
    }
    if (carrier == kByLowBits || to_.type(source) != kByValue ||
        (producer && producer->is_one_of({"Ceil", "Floor", "Round"})))
      return to_.cast(&source, carrier);
    return to_.call("Where", {to_.call("Less", {&source, to_.scalar(0, carrier)}),
                              to_.call("Ceil", {&source}), to_.call("Floor", {&source})});
  }

  Replacement& to_;
  const IntegerRegion& region_;
  std::map<std::pair<const Value*, ElementType>, Operand> carried_;
  int depth_ = 0;
};

/// The nodes of the regions that this sweep has tried.
struct TriedRegions : std::set<const Node*> {};

Outcome carry_integers(const Node& node, Context& context) {
  const Value* data = node.is("Cast") && node.output(0) &&
                              is_integer(context.shapes.element_type(*node.output(0))) &&
                              context.shapes.element_type(*node.output(0)) != kByLowBits
                          ? node.output(0)
                          : node.input(node.is("Where") ? 1 : 0);
  const ElementType type = data ? context.shapes.element_type(*data) : ElementType::kUndefined;
  auto& tried = context.memory<TriedRegions>();
  if (!is_integer(type) || type == kByLowBits || tried.contains(&node)) return kNotACandidate;
  const IntegerRegion region(node, type, context);
  tried.insert(region.members.begin(), region.members.end());
  const bool is_one_border =
      region.members.size() == 1 && node.is("Cast") && !region.is_carried(node.input(0), kByLowBits);
  if (region.exits.empty() || is_one_border) return kNotACandidate;
  return refusing_on_decline([&] {
    Replacement to(*region.exits.back(), context);
    Carrier carrier(to, region);
    for (const Node* exit : region.exits) carrier.replace(*exit);
    return std::move(to).outcome();
  });
}

}  // namespace

Rules type_rules() {
  return {
      lowering("compute-in-float", "Move or compare small integers and booleans as floats", compute_in_float,
               {}),
      lowering("cast-in-two-steps", "Cast by way of int32, or compare with 0", cast_in_two_steps, {"Cast"}),
      lowering("cast-by-lookup", "Write a Cast of small int64 as a Gather from a table", cast_by_lookup,
               {"Cast"}),
      region_lowering("carry-integers", "Compute indices in int32, and masks in float, from where they enter",
                      carry_integers, {})};
}

}  // namespace onnx_rewrite::lower
