#include "passes/lower/operators/replacement.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "analysis/operators/kinds.h"
#include "analysis/shapes/dim_functions.h"
#include "analysis/walk.h"
#include "ops/builders.h"
#include "rewrite/pattern/literals.h"
#include "rewrite/refusals.h"
#include "target/judge.h"

namespace onnx_rewrite::lower {
namespace {

constexpr int64_t kFirstWithBroadcasting = 7;

/// Whether the floats are numbers of that type, which were cast and then only moved or, if 0 and 1,
/// multiplied.
bool came_from(ElementType type, const Value* value, ShapeAnalysis& shapes, int& budget) {
  const Node* producer = value && --budget > 0 ? value->producer() : nullptr;
  if (!producer || !producer->input(0)) return false;
  if (producer->is("Cast")) return shapes.element_type(*producer->input(0)) == type;
  const bool is_and = producer->is("Mul") && type == ElementType::kBool;
  const Dims sources = is_and ? counting(2) : moved_inputs(*producer);
  return !sources.empty() && std::ranges::all_of(sources, [&](int64_t index) {
    return came_from(type, producer->input(index), shapes, budget);
  });
}

/// Makes the patch's producer of `result` produce `output` instead.
void hand_result_over(Patch& patch, const Operand& result, const Value* output) {
  for (NewNode& node : patch.nodes) {
    for (Operands* operands : {&node.inputs, &node.outputs})
      std::ranges::replace(*operands, result.fresh, Operand(output), &Operand::fresh);
  }
}

std::string describe(const Patch& patch) {
  std::vector<std::string_view> operators;
  for (const NewNode& node : patch.nodes) {
    if (std::ranges::count(operators, node.op) == 0) operators.push_back(node.op);
  }
  return fmt::format("became {}", fmt::join(operators, ", "));
}

}  // namespace

Extent operator*(Extent a, const Extent& b) {
  if (__builtin_mul_overflow(a.factor, b.factor, &a.factor)) refuse("malformed", "its sizes overflow");
  a.axes.insert(a.axes.end(), b.axes.begin(), b.axes.end());
  return a;
}

Extent product(std::span<const Extent> extents) {
  return std::accumulate(extents.begin(), extents.end(), Extent(), std::multiplies());
}

NewNode copy_of(const Node& node) {
  return {.op = node.op().name,
          .inputs = Operands(node.inputs().begin(), node.inputs().end()),
          .attributes = node.attributes(),
          .domain = node.op().domain};
}

Replacement::Replacement(const Node& subject, Context& rule_context)
    : Builder(subject), node(subject), context(rule_context), shapes(context.shapes) {}

bool Replacement::is_rejected_for(std::string_view code_or_form) const {
  return std::ranges::any_of(context.judge->objections_to(node), [&](const Objection& each) {
    return each.code == code_or_form || each.form == code_or_form;
  });
}

const Value& Replacement::input(size_t index) const {
  if (!node.input(index)) refuse("malformed", "its input {} is missing", index);
  return *node.input(index);
}

ElementType Replacement::type(const Value& value) const {
  if (shapes.element_type(value) == ElementType::kUndefined)
    refuse("unknown-shape", "the type of '{}' is not known", value.name());
  return shapes.element_type(value);
}

int64_t Replacement::rank(const Value& value) const {
  if (!shapes.rank(value)) refuse("unknown-shape", "the rank of '{}' is not known", value.name());
  return *shapes.rank(value);
}

int64_t Replacement::from_front(int64_t axis) const {
  const int64_t count = rank(input(0));
  if (axis < -count || axis >= count) refuse("malformed", "its data has no axis {}", axis);
  return axis < 0 ? axis + count : axis;
}

void Replacement::refuse_dynamic(const Value& value, int64_t axis) const {
  const std::vector<std::string> names = symbol_names_in(shapes.dim(value, axis));
  refuse("dynamic-size", "its replacement needs the length of axis {} of '{}'. Pin {}", axis, value.name(),
         names.empty() ? "the inputs with --input-shape"
                       : fmt::format("it with --dim {}=N", fmt::join(names, "=N --dim ")));
}

int64_t Replacement::length(const Value& value, int64_t axis) const {
  if (!shapes.static_dim(value, axis)) refuse_dynamic(value, axis);
  return *shapes.static_dim(value, axis);
}

Dims Replacement::dims(const Value& value) const {
  Dims all = counting(rank(value));
  for (int64_t& each : all) each = length(value, each);
  return all;
}

Extent Replacement::extent(const Value& value, int64_t axis) const {
  const std::optional<int64_t> known = shapes.static_dim(value, axis);
  Extent result(known.value_or(1));
  if (!known) result.axes = {{&value, axis < 0 ? axis + rank(value) : axis}};
  return result;
}

Extents Replacement::extents(const Value& value) const {
  Extents all;
  for (const int64_t axis : counting(rank(value))) all.push_back(extent(value, axis));
  return all;
}

void Replacement::require_opset(int64_t first) const {
  if (opset() < first) refuse(kOpsetCode, "its replacement needs opset {}", first);
}

Operand Replacement::scalar(double number, ElementType element) {
  TensorPtr tensor = pattern::to_tensor({{number}}, element);
  if (!tensor)
    refuse("unfit-number", "its replacement needs {}, which {} cannot hold", number, type_name(element));
  return constant(std::move(tensor), "constant");
}

Operand Replacement::list(const std::vector<double>& numbers, ElementType element) {
  TensorPtr tensor = pattern::to_tensor({numbers, /*is_list=*/true}, element);
  if (!tensor)
    refuse("unfit-number", "its replacement needs numbers that {} cannot hold", type_name(element));
  return constant(std::move(tensor), "constants");
}

ElementType Replacement::wide_type() const {
  return type(input(0)) == ElementType::kFloat16 ? ElementType::kFloat : type(input(0));
}

Operand Replacement::sizes(const Extents& extents) {
  if (std::ranges::all_of(extents, &Extent::is_static)) {
    const auto factors = extents | std::views::transform(&Extent::factor);
    return integers(Dims(factors.begin(), factors.end()), "sizes");
  }
  Operands parts;
  for (const Extent& extent : extents) {
    Operands factors;
    for (const auto& [value, axis] : extent.axes)
      factors.push_back(gather(call("Shape", {value}), integers(Dims{axis}, "axis"), 0));
    if (extent.factor != 1 || factors.empty()) factors.push_back(integers(Dims{extent.factor}, "size"));
    parts.push_back(chain("Mul", factors));
  }
  return concat(parts, 0);
}

Operand Replacement::scalar(const Extent& extent, ElementType element) {
  if (extent.is_static()) return scalar(static_cast<double>(extent.factor), element);
  return cast(squeeze(sizes({extent}), {0}), element);
}

Operand Replacement::positions(const Extent& end, ElementType element, int64_t trailing) {
  constexpr int64_t kMostStored = 4096;
  const bool is_stored = end.is_static() && end.factor <= kMostStored;
  const Dims numbers = counting(is_stored ? end.factor : 0);
  // ONNX Runtime has no Range of float16, and may not load one of int32 over sizes.
  const ElementType counted = is_floating(element) ? ElementType::kFloat : ElementType::kInt64;
  const Operand all =
      is_stored
          ? list({numbers.begin(), numbers.end()}, element)
          : cast(call("Range", {scalar(0, counted), scalar(end, counted), scalar(1, counted)}), element);
  Dims axes = counting(trailing + 1);
  axes.erase(axes.begin());
  return unsqueeze(all, axes);
}

Operand Replacement::cast(Operand data, ElementType element) {
  if (data.existing && shapes.element_type(*data.existing) == element) return data;
  return call(cast_node(*this, data, element));
}

Operand Replacement::as_float(const Value& value) {
  const Node* earlier = producer_if(&value, "Cast");
  int budget = 64;
  const bool is_round_trip = earlier && shapes.element_type(*earlier->input(0)) == ElementType::kFloat &&
                             came_from(type(value), earlier->input(0), shapes, budget);
  return is_round_trip ? earlier->input(0) : cast(&value, ElementType::kFloat);
}

Operand Replacement::reshape(Operand data, const Extents& shape) {
  if (std::ranges::count(shape, 0, &Extent::factor) > 0)
    refuse("empty-tensor", "its replacement would reshape an empty tensor");
  Extents target = shape;
  if (std::ranges::count(shape, false, &Extent::is_static) == 1 &&
      std::ranges::count(shape, -1, &Extent::factor) == 0)
    *std::ranges::find(target, false, &Extent::is_static) = -1;
  return call("Reshape", {data, sizes(target)});
}

Operand Replacement::transpose(Operand data, const Dims& order) {
  if (std::ranges::is_sorted(order)) return data;
  return call("Transpose", {data}, {{"perm", order}});
}

Operand Replacement::unsqueeze(Operand data, const Dims& axes) {
  return axes.empty() ? data : call(unsqueeze_node(*this, data, axes));
}

Operand Replacement::squeeze(Operand data, const Dims& axes) {
  return axes.empty() ? data : call(squeeze_node(*this, data, axes));
}

Operand Replacement::slice(Operand data, int64_t axis, Cut cut) {
  if (cut.step != 1) require_opset(10);
  return cut == Cut() ? data : call(slice_node(*this, data, {{axis, cut}}));
}

Operand Replacement::concat(Operands parts, int64_t axis) {
  if (parts.size() == 1) return parts.front();
  return call("Concat", std::move(parts), {{"axis", axis}});
}

Operand Replacement::gather(Operand data, Operand indices, int64_t axis) {
  return call("Gather", {data, indices}, {{"axis", axis}});
}

Operand Replacement::pad(Operand data, std::pair<ElementType, int64_t> tensor, int64_t axis,
                         std::pair<int64_t, int64_t> ends, double filler) {
  if (ends.first == 0 && ends.second == 0) return data;
  const auto [element, count] = tensor;
  Dims pads(2 * count);
  std::tie(pads[axis], pads[count + axis]) = ends;
  if (opset() < 11) return call("Pad", {data}, {{"pads", pads}, {"value", static_cast<float>(filler)}});
  return call("Pad", {data, integers(pads, "pads"), scalar(filler, element)});
}

Operand Replacement::reduce(std::string op, Operand data, const Dims& axes, bool keeps_axes) {
  if (axes.empty()) return data;
  NewNode reduction = reduce_node(*this, std::move(op), data, axes);
  if (!keeps_axes) reduction.attributes.push_back({"keepdims", int64_t{0}});
  return call(std::move(reduction));
}

Operand Replacement::chain(std::string_view op, const Operands& terms) {
  return std::accumulate(terms.begin() + 1, terms.end(), terms.front(),
                         [&](Operand total, Operand term) { return call(op, {total, term}); });
}

NewNode Replacement::copy(const Operands& leading_inputs) const {
  NewNode twin = copy_of(node);
  twin.inputs.resize(std::max(twin.inputs.size(), leading_inputs.size()));
  std::ranges::copy(leading_inputs, twin.inputs.begin());
  return twin;
}

void Replacement::give(Operand result, const Value* output) {
  if (!output) return;
  const auto is_it = [&](const auto& given) { return given.first.fresh == result.fresh; };
  const bool needs_own_node = !result.fresh || is_constant(result) || std::ranges::any_of(results_, is_it);
  results_.emplace_back(needs_own_node ? call("Identity", {result}) : result, output);
}

void Replacement::become(NewNode changed) {
  for (const Value* output : node.outputs()) {
    changed.outputs.push_back(output ? fresh("output") : Operand());
    give(changed.outputs.back(), output);
  }
  add(std::move(changed));
}

Outcome Replacement::outcome() && {
  if (results_.empty()) return kNotACandidate;
  if (auto refusal = find_attribute_reference(node)) return *refusal;
  Patch patch = finish("");
  for (const auto& [result, output] : results_) hand_result_over(patch, result, output);
  size_t next = 0;
  for (const auto& [end, place] : places_) {
    for (; next < end; ++next) patch.nodes[next].place = place;
  }
  if (places_.empty()) patch.nodes.back().replaces = &node;
  patch.description = describe(patch);
  return patch;
}

Outcome refusing_on_decline(const std::function<Outcome()>& rule) {
  try {
    return rule();
  } catch (const Declined& declined) {
    return Refusal{{declined.code, declined.what()}};
  }
}

Rule region_lowering(std::string name, std::string summary, NodeRewrite* rewrite,
                     std::vector<std::string> operators) {
  return {std::move(name),        std::move(summary),   rewrite,
          std::move(operators),   Fidelity::kRounding,  Rule::Kind::kLower,
          kFirstWithBroadcasting, /*takes_region=*/true};
}

Rule lowering(std::string name, std::string summary, void (*lower)(Replacement&),
              std::vector<std::string> operators, Fidelity fidelity) {
  const auto rewrite = [lower](const Node& node, Context& context) {
    return refusing_on_decline([&] {
      Replacement to(node, context);
      if (node.input(0)) lower(to);
      return std::move(to).outcome();
    });
  };
  return {std::move(name),    std::move(summary),    rewrite, std::move(operators), fidelity,
          Rule::Kind::kLower, kFirstWithBroadcasting};
}

}  // namespace onnx_rewrite::lower
