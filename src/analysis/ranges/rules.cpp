#include "analysis/ranges/rules.h"

#include <cmath>
#include <initializer_list>
#include <map>

#include "analysis/constants.h"
#include "analysis/ranges/integer_tensors.h"
#include "analysis/ranges/sizes.h"
#include "ir/model.h"

namespace onnx_rewrite {
namespace {

constexpr Bounds kZero{0, 0};
constexpr Bounds kOne{1, 1};

/// For a kernel that some runtime computes in double, which rounds beyond 2^53.
Bounds through_double(const Bounds& bounds) {
  return bounds.magnitude() <= Int128{1} << 53 ? bounds : Bounds();
}

Bounds indices_below(const Bounds& size) { return {0, std::max<Int128>(size.high - 1, 0)}; }

Bounds squares_of(const Bounds& bounds) { return absolute(bounds) * absolute(bounds); }

Bounds of_first_input(RangeQuery& query) { return query.input(0); }

Bounds fold_inputs(const RangeQuery& query, Bounds (*combine)(const Bounds&, const Bounds&)) {
  Bounds result = query.input(0);
  for (size_t i = 1; i < query.node.inputs().size(); ++i) result = combine(result, query.input(i));
  return result;
}

Bounds of_clip(RangeQuery& query) {
  const Bounds raised = query.node.input(1) ? greater(query.input(0), query.input(1)) : query.input(0);
  return query.node.input(2) ? lesser(raised, query.input(2)) : raised;
}

Bounds of_sign(RangeQuery& query) {
  const Bounds operand = query.input(0);
  if (!fits_int32(operand)) return {-1, 1};  // ONNX Runtime takes some of those for negative.
  return {std::clamp<Int128>(operand.low, -1, 1), std::clamp<Int128>(operand.high, -1, 1)};
}

Bounds of_mod(RangeQuery& query) {
  const Bounds dividend = query.input(0);
  const Bounds divisor = query.input(1);
  query.intermediate = dividend / divisor;  // The processor traps where the quotient overflows.
  const std::optional<int64_t> fmod = query.node.attribute_or<int64_t>("fmod", 0);
  if (fmod == 0) return {std::min<Int128>(divisor.low + 1, 0), std::max<Int128>(divisor.high - 1, 0)};
  // This one goes through double, where a divisor of zero gives NaN.
  if (!fmod || divisor.contains(0)) return {};
  const Int128 most = divisor.magnitude() - 1;
  return through_double(
      {std::clamp<Int128>(dividend.low, -most, 0), std::clamp<Int128>(dividend.high, 0, most)});
}

/// Exporters write the 2 of a square as a float.
Bounds exponent_of(const RangeQuery& query) {
  const std::optional<double> number = constant_number(query.node.input(1));
  if (!number || std::abs(*number) > INT32_MAX || *number != std::floor(*number)) return query.input(1);
  const auto whole = static_cast<int64_t>(*number);
  return {whole, whole};
}

Bounds of_pow(RangeQuery& query) {
  const Bounds exponent = exponent_of(query);
  return exponent.low < 0 ? Bounds() : through_double(products_of(query.input(0), exponent.high));
}

/// Zero is among the results, since a shift by the type's width or more is up to the runtime.
Bounds of_bit_shift(RangeQuery& query) {
  const Bounds operand = hull(kZero, query.input(0));
  if (query.node.attribute_or<std::string>("direction", "") == "RIGHT") return operand;
  return operand * products_of({2, 2}, query.input(1).high);
}

/// Or and Xor set no bit beyond those that the operands need.
Bounds of_bitwise(RangeQuery& query) {
  const Bounds both = hull(query.input(0), query.input(1));
  Int128 limit = 1;
  while (!Bounds{-limit, limit - 1}.contains(both)) limit *= 2;
  return {both.low < 0 ? -limit : 0, limit - 1};
}

Bounds of_bitwise_and(RangeQuery& query) {
  Bounds result = of_bitwise(query);
  for (const Bounds& mask : {query.input(0), query.input(1)}) {
    if (mask.low >= 0) result = {0, std::min(result.high, mask.high)};
  }
  return result;
}

Bounds of_range(RangeQuery& query) {
  const Bounds start = query.input(0);
  const Bounds limit = query.input(1);
  const Bounds delta = query.input(2);
  query.intermediate = limit - start;  // For the number of elements.
  if (through_double(hull(start, limit)) == Bounds()) return {};
  return {delta.low < 0 ? std::min(start.low, limit.low + 1) : start.low,
          delta.high > 0 ? std::max(start.high, limit.high - 1) : start.high};
}

/// Nothing if they are not known, and none if none are given.
std::optional<std::vector<int64_t>> reduced_axes(const Node& node) {
  if (node.input(1)) return constant_integers(node.input(1));
  return node.attribute_or<std::vector<int64_t>>("axes", {});
}

/// `reduce` gets the bounds of an element, and of how many go into one result.
auto reduction_by(Bounds (*reduce)(const Bounds&, const Bounds&, Bounds& intermediate)) {
  return [reduce](RangeQuery& query) {
    const Value* data = query.node.input(0);
    const std::optional<std::vector<int64_t>> axes = reduced_axes(query.node);
    const Bounds element = query.input(0);
    if (axes && !axes->empty())
      return reduce(element, size_along(query.shapes, data, *axes), query.intermediate);
    const Bounds all = size_of_tensor(query.shapes, data);
    const bool may_skip = query.node.attribute_or<int64_t>("noop_with_empty_axes", 0) != 0;
    if (axes && !may_skip) return reduce(element, all, query.intermediate);
    const Bounds count = hull(kOne, hull(all, size_of_axis(query.shapes, data, std::nullopt)));
    return hull(element, reduce(element, count, query.intermediate));
  };
}

// A partial sum lies between zero and the bounds of the whole one, and so needs no bounds of its own.
Bounds sum_over(const Bounds& element, const Bounds& count, Bounds& /*intermediate*/) {
  return through_double(element * count);
}

Bounds l1_over(const Bounds& element, const Bounds& count, Bounds& /*intermediate*/) {
  return through_double(absolute(element) * count);
}

Bounds squares_over(const Bounds& element, const Bounds& count, Bounds& /*intermediate*/) {
  return through_double(squares_of(element) * count);
}

Bounds product_over(const Bounds& element, const Bounds& count, Bounds& /*intermediate*/) {
  return through_double(products_of(element, count.high));
}

/// Of nothing, it is the type's own limit.
Bounds extreme_over(const Bounds& element, const Bounds& count, Bounds& /*intermediate*/) {
  return count.low == 0 ? Bounds() : element;
}

Bounds mean_over(const Bounds& element, const Bounds& count, Bounds& intermediate) {
  intermediate = hull(through_double(element * count), count);
  return count.low == 0 ? Bounds() : element;
}

Bounds l2_over(const Bounds& element, const Bounds& count, Bounds& intermediate) {
  intermediate = through_double(squares_of(element) * count);
  return {0, static_cast<Int128>(std::sqrt(static_cast<double>(intermediate.high))) + 1};
}

Bounds of_cumsum(RangeQuery& query) {
  const auto axis = constant_integers(query.node.input(1));
  const Bounds length = size_of_axis(query.shapes, query.node.input(0),
                                     axis && axis->size() == 1 ? std::optional(axis->front()) : std::nullopt);
  return query.input(0) * Bounds{0, length.high};
}

Bounds of_matmul(RangeQuery& query) {
  return query.input(0) * query.input(1) * size_of_axis(query.shapes, query.node.input(0), -1);
}

Bounds of_scatter(RangeQuery& query) {
  const auto reduction = query.node.attribute_or<std::string>("reduction", "none");
  const Bounds count{0, size_of_tensor(query.shapes, query.node.input(2)).high};
  if (!reduction) return {};
  if (reduction == "add") return query.input(0) + query.input(2) * count;
  if (reduction == "mul") return query.input(0) * products_of(query.input(2), count.high);
  return hull(query.input(0), query.input(2));
}

Bounds of_pad(RangeQuery& query) {
  return hull(query.input(0), query.node.input(2) ? query.input(2) : kZero);
}

Bounds of_constant_of_shape(RangeQuery& query) {
  const TensorPtr value = query.node.attribute_or<TensorPtr>("value", nullptr).value_or(nullptr);
  return value ? bounds_of_elements(*value) : Bounds();
}

/// For a Shape node, or a selection from one. The shape analysis tells which axes the elements are.
Bounds of_dimensions(const RangeQuery& query, const Value* tensor) {
  const auto& selected = query.shapes.of(*query.node.output(query.output)).contents;
  if (!tensor || !selected || selected->empty()) return size_of_axis(query.shapes, tensor, std::nullopt);
  std::optional<Bounds> result;
  for (const Dim& element : *selected) {
    std::optional<int64_t> axis;
    for (int64_t i = 0; i < query.shapes.rank(*tensor).value_or(0) && !axis; ++i) {
      if (is_same(element, query.shapes.dim(*tensor, i))) axis = i;
    }
    const Bounds size = size_of_axis(query.shapes, tensor, axis);
    result = hull(result.value_or(size), size);
  }
  return *result;
}

Bounds of_selection(RangeQuery& query) {
  const Bounds any = query.input(0);
  const Node* source = query.node.input(0) ? query.node.input(0)->producer() : nullptr;
  // Narrowing puts a Cast between the two.
  if (source && source->is("Cast") && source->input(0) && query.bounds_of(source->input(0)) == any &&
      any != bounds_of_type(query.shapes.element_type(*query.node.input(0)))) {
    source = source->input(0)->producer();
  }
  return source && source->is("Shape") ? of_dimensions(query, source->input(0)) : any;
}

auto indices_along(int64_t default_axis) {
  return [default_axis](RangeQuery& query) {
    if (query.node.is("TopK") && query.output == 0) return query.input(0);
    const std::optional<int64_t> axis = query.node.attribute_or<int64_t>("axis", default_axis);
    return indices_below(size_of_axis(query.shapes, query.node.input(0), axis));
  };
}

Bounds of_unique(RangeQuery& query) {
  if (query.output == 0) return query.input(0);
  const Value* data = query.node.input(0);
  return hull(kZero,
              hull(size_of_tensor(query.shapes, data), size_of_axis(query.shapes, data, std::nullopt)));
}

Bounds of_graph_output(const RangeQuery& query, const Graph& graph) {
  return query.output < graph.outputs().size() ? query.bounds_of(graph.outputs()[query.output].value)
                                               : Bounds();
}

Bounds of_if(RangeQuery& query) {
  const std::vector<const Graph*> branches = query.node.subgraphs();
  if (branches.size() != 2) return {};
  return hull(of_graph_output(query, *branches[0]), of_graph_output(query, *branches[1]));
}

class RangeRules {
 public:
  using Rule = std::function<Bounds(RangeQuery&)>;

  RangeRules() {
    add_movement();
    add_arithmetic();
    add_reductions();
    add_sizes();
  }

  const Rule* find(std::string_view op) const {
    const auto found = rules_.find(op);
    return found == rules_.end() ? nullptr : &found->second;
  }

 private:
  void add(std::initializer_list<std::string_view> ops, const Rule& rule) {
    for (const std::string_view op : ops) rules_[op] = rule;
  }

  void add_movement() {
    add({"Cast", "CastLike", "Compress", "DepthToSpace", "Expand", "Flatten", "GatherElements", "GatherND",
         "Identity", "Reshape", "ReverseSequence", "SpaceToDepth", "Split", "Squeeze", "Tile", "Transpose",
         "Unsqueeze"},
        of_first_input);
    add({"Gather", "Slice"}, of_selection);
    add({"Concat"}, [](RangeQuery& query) { return fold_inputs(query, hull); });
    add({"Where"}, [](RangeQuery& query) { return hull(query.input(1), query.input(2)); });
    add({"Trilu", "CenterCropPad"}, [](RangeQuery& query) { return hull(query.input(0), kZero); });
    add({"OneHot"}, [](RangeQuery& query) { return query.input(2); });
    add({"EyeLike", "Bernoulli"}, [](RangeQuery& /*query*/) { return Bounds{0, 1}; });
    add({"Scatter", "ScatterElements", "ScatterND"}, of_scatter);
    add({"Pad"}, of_pad);
    add({"ConstantOfShape"}, of_constant_of_shape);
    add({"If"}, of_if);
  }

  void add_arithmetic() {
    add({"Add"}, [](RangeQuery& query) { return query.input(0) + query.input(1); });
    add({"Sub"}, [](RangeQuery& query) { return query.input(0) - query.input(1); });
    add({"Mul"}, [](RangeQuery& query) { return query.input(0) * query.input(1); });
    add({"Div"}, [](RangeQuery& query) { return query.input(0) / query.input(1); });
    add({"Neg"}, [](RangeQuery& query) { return -query.input(0); });
    add({"Abs"}, [](RangeQuery& query) { return absolute(query.input(0)); });
    add({"Relu"}, [](RangeQuery& query) { return greater(query.input(0), kZero); });
    add({"Min"}, [](RangeQuery& query) { return fold_inputs(query, lesser); });
    add({"Max"}, [](RangeQuery& query) { return fold_inputs(query, greater); });
    add({"BitwiseNot"}, [](RangeQuery& query) { return -query.input(0) - kOne; });
    add({"BitwiseOr", "BitwiseXor"}, of_bitwise);
    add({"BitwiseAnd"}, of_bitwise_and);
    add({"BitShift"}, of_bit_shift);
    add({"Clip"}, of_clip);
    add({"Sign"}, of_sign);
    add({"Mod"}, of_mod);
    add({"Pow"}, of_pow);
    add({"Range"}, of_range);
  }

  void add_reductions() {
    add({"ReduceSum"}, reduction_by(sum_over));
    add({"ReduceL1"}, reduction_by(l1_over));
    add({"ReduceL2"}, reduction_by(l2_over));
    add({"ReduceSumSquare"}, reduction_by(squares_over));
    add({"ReduceProd"}, reduction_by(product_over));
    add({"ReduceMean"}, reduction_by(mean_over));
    add({"ReduceMax", "ReduceMin"}, reduction_by(extreme_over));
    add({"CumSum"}, of_cumsum);
    add({"MatMul"}, of_matmul);
  }

  void add_sizes() {
    add({"Shape"}, [](RangeQuery& query) { return of_dimensions(query, query.node.input(0)); });
    add({"Size"}, [](RangeQuery& query) { return size_of_tensor(query.shapes, query.node.input(0)); });
    add({"ArgMax", "ArgMin"}, indices_along(0));
    add({"TopK"}, indices_along(-1));
    add({"NonZero", "NonMaxSuppression"}, [](RangeQuery& query) {
      const Value* indexed = query.node.input(query.node.is("NonZero") ? 0 : 1);
      return indices_below(size_of_axis(query.shapes, indexed, std::nullopt));
    });
    add({"Unique"}, of_unique);
  }

  std::map<std::string_view, Rule> rules_;
};

}  // namespace

Bounds apply_range_rule(RangeQuery& query) {
  static const RangeRules rules;
  const Operator& op = query.node.op();
  if (op.function) return of_graph_output(query, *op.function->body);
  const RangeRules::Rule* rule = op.is_standard() ? rules.find(op.name) : nullptr;
  return rule ? (*rule)(query) : Bounds();
}

}  // namespace onnx_rewrite
