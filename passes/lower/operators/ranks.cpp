// Tensors of too many axes. A whole region is computed on the same elements in the same order, where each
// node sees as few axes as it needs: it merges those that it treats alike, and drops those of length 1.
#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <set>

#include "analysis/constants/constants.h"
#include "analysis/operators/axes.h"
#include "analysis/operators/kinds.h"
#include "analysis/quantization.h"
#include "analysis/regions.h"
#include "passes/lower/operators/rules.h"
#include "rewrite/builder.h"
#include "target/judge.h"

namespace onnx_rewrite::lower {
namespace {

int64_t count_between(const Dims& dims, int64_t begin, int64_t end) {
  return *element_count(std::span(dims).subspan(begin, end - begin));
}

/// The axes before one, that axis, and those after it.
Dims around_axis(const Dims& dims, int64_t axis) {
  return {count_between(dims, 0, axis), dims[axis], count_between(dims, axis + 1, std::ssize(dims))};
}

/// Merges neighbouring axes along which the same operands are broadcast. The first shape is the result's.
std::vector<Dims> merge_broadcast_axes(std::vector<Dims> shapes) {
  for (Dims& dims : shapes) dims.insert(dims.begin(), shapes.front().size() - dims.size(), 1);
  std::vector<Dims> merged(shapes.size());
  std::vector<bool> earlier;
  for (size_t axis = 0; axis < shapes.front().size(); ++axis) {
    if (shapes.front()[axis] == 1) continue;
    std::vector<bool> pattern(shapes.size());
    for (size_t i = 0; i < shapes.size(); ++i) pattern[i] = shapes[i][axis] == 1;
    for (size_t i = 0; i < shapes.size(); ++i) {
      if (pattern != earlier) merged[i].push_back(1);
      merged[i].back() *= shapes[i][axis];
    }
    earlier = pattern;
  }
  return merged;
}

class RankReducer {
 public:
  RankReducer(Replacement& to, int64_t limit) : to_(to), limit_of_tensors_(limit) {}

  void replace(const Node& node) {
    const OperatorFacts* facts = facts_on(to_.context.judge->profile(), node.op().qualified_name());
    limit_ = std::min(limit_of_tensors_, facts && facts->max_rank ? facts->max_rank->value : INT64_MAX);
    if (!node.input(0) || !node.output(0) || find_attribute_reference(node)) refuse_operator(node);
    if (facts && facts->rejected_forms.contains("deep-integers") && !is_floating(to_.type(*node.output(0))))
      limit_ = std::min<int64_t>(limit_, 4);
    if (node.is("Split")) {
      split(node);
    } else {
      results_[node.output(0)] = compute(node);
    }
    to_.remove(node);
    for (const Value* output : node.outputs()) {
      if (is_read(output) && !results_.contains(output)) refuse_operator(node);
      if (is_read(output) && (to_.rank(*output) <= limit_of_tensors_ || leaves_its_graph(*output)))
        to_.give(view(output, dims(output)), output);
    }
    to_.place_at(node);
  }

 private:
  struct Shaped {
    Operand elements;
    Dims dims;
  };

  [[noreturn]] static void refuse_operator(const Node& node) {
    refuse("needs-its-axes", "the {} '{}' cannot work with fewer axes", node.op().name, node.label());
  }

  Dims dims(const Value* value) const { return to_.dims(*value); }
  Shaped held(const Value* value) const {
    return results_.contains(value) ? results_.at(value) : Shaped{value, dims(value)};
  }
  Operand view(const Shaped& source, const Dims& shape) {
    return source.dims == shape ? source.elements
                                : to_.reshape(source.elements, {shape.begin(), shape.end()});
  }
  Operand view(const Value* value, const Dims& shape) { return view(held(value), shape); }

  int64_t axis_of(const Node& node, int64_t fallback) const {
    const auto axis = axis_from_front(*node.attribute_or("axis", fallback), *node.input(0), to_.shapes);
    if (!axis || *axis >= to_.rank(*node.input(0))) refuse_operator(node);
    return *axis;
  }

  Shaped compute(const Node& node) {
    const bool has_one_scale = is_qdq(&node) && is_per_tensor(node, to_.shapes) == true;
    if (only_reshapes(node)) return held(node.input(0));
    if (has_one_scale) return apply(node, held(node.input(0)).dims);
    if (works_by_element(node)) return broadcast(node, 0);
    if (node.is("MatMul") && node.input(1)) return broadcast(node, 2);
    if (node.is_one_of({"Expand", "Tile"}))
      return node.is("Tile") ? tile(node)
                             : expand(held(node.input(0)), dims(node.input(0)), dims(node.output(0)));
    if (node.is("Transpose")) return transpose(node);
    if (node.is("Slice")) return slice(node);
    if (node.is_one_of({"ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum"}))
      return reduce(node);
    if (node.is_one_of({"BatchNormalization", "InstanceNormalization"})) {
      const Dims merged = around_axis(dims(node.input(0)), 1);
      return apply(node, {merged[0], merged[1], 1, merged[2]});
    }
    return along_one_axis(node);
  }

  /// To its first input in that shape, which the result has too.
  Shaped apply(const Node& node, const Dims& shape) {
    NewNode twin = copy_of(node);
    twin.inputs[0] = view(node.input(0), shape);
    return {to_.call(std::move(twin)), shape};
  }

  /// One axis at a time.
  Shaped expand(Shaped source, Dims shape, const Dims& result) {
    shape.insert(shape.begin(), result.size() - shape.size(), 1);
    const std::vector<Dims> merged = merge_broadcast_axes({result, shape});
    shape = merged[1];
    for (const int64_t axis : counting(std::ssize(shape))) {
      if (shape[axis] == merged[0][axis]) continue;
      const Operand before = view(source, around_axis(shape, axis));
      shape[axis] = merged[0][axis];
      source.dims = around_axis(shape, axis);
      source.elements = to_.call("Expand", {before, to_.integers(source.dims, "shape")});
    }
    return source;
  }

  Shaped tile(const Node& node) {
    const Dims before = dims(node.input(0));
    const Dims after = dims(node.output(0));
    Dims spread;
    Dims repeated;
    for (size_t axis = 0; axis < before.size(); ++axis) {
      spread.insert(spread.end(), {1, before[axis]});
      repeated.insert(repeated.end(), {after[axis] / std::max<int64_t>(before[axis], 1), before[axis]});
    }
    return expand(held(node.input(0)), spread, repeated);
  }

  /// The last `kept` axes of each operand are not broadcast.
  Shaped broadcast(const Node& node, int64_t kept) {
    std::vector<const Value*> operands{node.output(0)};
    for (const Value* input : node.is("Clip") ? node.inputs().first(1) : node.inputs())
      operands.push_back(input);
    std::vector<Dims> shapes;
    for (const Value* operand : operands) {
      if (!operand || to_.rank(*operand) < kept) refuse_operator(node);
      shapes.push_back(dims(operand));
      shapes.back().resize(shapes.back().size() - kept);
    }
    std::vector<Dims> merged = merge_broadcast_axes(shapes);
    if (std::ssize(merged.front()) + kept > limit_) {
      if (kept > 0) refuse_operator(node);
      for (size_t i = 1; i < operands.size(); ++i) {
        if (element_count(shapes[i]) > 1) merged[i] = {*element_count(shapes.front())};
      }
      merged.front() = {*element_count(shapes.front())};
    }
    NewNode twin = copy_of(node);
    for (size_t i = 0; i < operands.size(); ++i) {
      const Dims whole = dims(operands[i]);
      if (i > 0 && kept == 0 && element_count(whole) == 1) merged[i].clear();
      merged[i].insert(merged[i].end(), whole.end() - kept, whole.end());
      const bool must_expand = element_count(merged[i]) != element_count(whole);
      if (i > 0)
        twin.inputs[i - 1] = view(
            must_expand ? expand(held(operands[i]), whole, shapes.front()) : held(operands[i]), merged[i]);
    }
    return {to_.call(std::move(twin)), merged.front()};
  }

  Shaped transpose(const Node& node) {
    const std::optional<Dims> order = permutation_of(node, to_.shapes);
    if (!order) refuse_operator(node);
    const Dims data = dims(node.input(0));
    std::vector<std::pair<int64_t, int64_t>> runs;  // In the result's order: a first axis, and an end.
    for (const int64_t axis : *order) {
      if (data[axis] == 1) continue;
      const bool continues =
          !runs.empty() && runs.back().second <= axis && count_between(data, runs.back().second, axis) == 1;
      if (!continues) runs.emplace_back(axis, axis);
      runs.back().second = axis + 1;
    }
    auto sorted = runs;
    std::ranges::sort(sorted);
    Dims shape;
    Dims merged_order;
    for (const auto& [begin, end] : sorted) shape.push_back(count_between(data, begin, end));
    for (const auto& run : runs) merged_order.push_back(std::ranges::find(sorted, run) - sorted.begin());
    return permute(held(node.input(0)), shape, merged_order);
  }

  /// While too many axes are out of place, one moves to the front of the others.
  Shaped permute(Shaped source, Dims shape, Dims order) {
    int64_t done = 1;
    while (shape.size() > 2 && std::ssize(shape) + (done > 1 ? 1 : 0) > limit_) {
      const int64_t axis = order.front();
      const Dims parts = around_axis(shape, axis);
      if (axis > 0)
        source = {to_.transpose(view(source, {done, parts[0], parts[1], parts[2]}), {0, 2, 1, 3}),
                  {done, parts[1], parts[0], parts[2]}};
      done *= parts[1];
      shape.erase(shape.begin() + axis);
      order.erase(order.begin());
      for (int64_t& each : order) each -= each > axis ? 1 : 0;
    }
    if (std::ranges::is_sorted(order)) return source;
    if (done > 1) {
      shape.insert(shape.begin(), done);
      for (int64_t& each : order) ++each;
      order.insert(order.begin(), 0);
    }
    Shaped result{to_.transpose(view(source, shape), order)};
    for (const int64_t axis : order) result.dims.push_back(shape[axis]);
    return result;
  }

  /// Takes the axes in turn from the data's length to the result's.
  Shaped by_axes(const Node& node, const Dims& axes, const Dims& result,
                 const std::function<Operand(Operand, int64_t)>& step) {
    Shaped current = held(node.input(0));
    Dims shape = dims(node.input(0));
    for (const int64_t axis : axes) {
      const Operand before = view(current, around_axis(shape, axis));
      shape[axis] = result[axis];
      current = {step(before, axis), around_axis(shape, axis)};
    }
    return current;
  }

  Shaped slice(const Node& node) {
    const std::optional<Cuts> cuts = read_cuts(node, to_.shapes);
    if (!cuts) refuse_operator(node);
    const auto axes = std::views::keys(*cuts);
    return by_axes(node, {axes.begin(), axes.end()}, dims(node.output(0)),
                   [&](Operand data, int64_t axis) { return to_.slice(data, 1, cuts->at(axis)); });
  }

  Shaped reduce(const Node& node) {
    const std::optional<Dims> axes = reduced_axes(node, to_.shapes);
    if (!axes || (node.is("ReduceMean") && !is_floating(to_.type(*node.input(0))))) refuse_operator(node);
    return by_axes(node, *axes, Dims(to_.rank(*node.input(0)), 1),
                   [&](Operand data, int64_t /*axis*/) { return to_.reduce(node.op().name, data, {1}); });
  }

  void split(const Node& node) {
    const int64_t axis = axis_of(node, 0);
    const Operand data = view(node.input(0), around_axis(dims(node.input(0)), axis));
    int64_t begin = 0;
    for (const Value* output : node.outputs()) {
      if (!output) refuse_operator(node);
      const Dims shape = around_axis(dims(output), axis);
      results_[output] = {to_.slice(data, 1, {begin, begin + shape[1]}), shape};
      begin += shape[1];
    }
  }

  Shaped along_one_axis(const Node& node) {
    const bool is_softmax = node.is_one_of({"LogSoftmax", "Softmax"}) && node.graph().opset() >= 13;
    if (!is_softmax && !node.is_one_of({"Concat", "Gather"})) refuse_operator(node);
    const int64_t axis = axis_of(node, is_softmax ? -1 : 0);
    NewNode twin = copy_of(node);
    Dims result = around_axis(dims(node.input(0)), axis);
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (!node.input(i)) refuse_operator(node);
      const Dims own = dims(node.input(i));
      twin.inputs[i] = view(node.input(i),
                            node.is("Gather") && i == 1 ? Dims{*element_count(own)} : around_axis(own, axis));
    }
    result[1] = *element_count(dims(node.output(0))) / std::max<int64_t>(result[0] * result[2], 1);
    set_attribute(twin, "axis", int64_t{1});
    return {to_.call(std::move(twin)), result};
  }

  Replacement& to_;
  int64_t limit_of_tensors_;
  int64_t limit_ = 0;  // For the node at hand.
  std::map<const Value*, Shaped> results_;
};

/// The nodes of the regions that this sweep has tried.
struct TriedRanks : std::set<const Node*> {};

Outcome reduce_rank(const Node& node, Context& context) {
  const Profile& profile = context.judge->profile();
  const auto is_about_rank = [](const Objection& each) {
    return (each.code == "rank" && each.amount) || each.form == "deep-integers";
  };
  if (std::ranges::none_of(context.judge->objections_to(node), is_about_rank) ||
      context.memory<TriedRanks>().contains(&node))
    return kNotACandidate;
  const int64_t limit = profile.limits.max_rank ? profile.limits.max_rank->value : INT64_MAX;
  const auto is_high = [&](const Value& value) {
    return context.shapes.rank(value) > limit && !constant_of(&value);
  };
  const std::vector<const Node*> region = region_around(node, is_high);
  context.memory<TriedRanks>().insert(region.begin(), region.end());
  return refusing_on_decline([&] {
    Replacement to(*region.back(), context);
    RankReducer reducer(to, limit);
    for (const Node* each : region) reducer.replace(*each);
    return std::move(to).outcome();
  });
}

}  // namespace

Rules rank_rules() {
  return {region_lowering("reduce-rank",
                          "Merge the axes that move together, until the target takes their number",
                          reduce_rank, {})};
}

}  // namespace onnx_rewrite::lower
