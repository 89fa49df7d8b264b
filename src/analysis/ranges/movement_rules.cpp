// Operators that move elements, or give sizes and indices.
#include "analysis/ranges/integer_tensors.h"
#include "analysis/ranges/rules.h"
#include "analysis/ranges/sizes.h"
#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

Bounds indices_below(const Bounds& size) { return {0, std::max<Int128>(size.high - 1, 0)}; }

Bounds of_first_input(RangeQuery& query) { return query.input(0); }

Bounds of_scatter(RangeQuery& query) {
  const auto reduction = query.node.attribute_or<std::string>("reduction", "none");
  const Bounds count{0, size_of_tensor(query.shapes, query.node.input(2)).high};
  if (!reduction) return {};
  if (reduction == "add") return query.input(0) + query.input(2) * count;
  if (reduction == "mul") return query.input(0) * products_of(query.input(2), count.high);
  return hull(query.input(0), query.input(2));
}

Bounds of_pad(RangeQuery& query) {
  return hull(query.input(0), query.node.input(2) ? query.input(2) : kOnlyZero);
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
  return hull(kOnlyZero,
              hull(size_of_tensor(query.shapes, data), size_of_axis(query.shapes, data, std::nullopt)));
}

Bounds of_if(RangeQuery& query) {
  const std::vector<const Graph*> branches = query.node.subgraphs();
  if (branches.size() != 2) return {};
  return hull(of_graph_output(query, *branches[0]), of_graph_output(query, *branches[1]));
}

}  // namespace

void add_movement_ranges(RangeRules& rules) {
  rules.add({"Cast", "CastLike", "Compress", "DepthToSpace", "Expand", "Flatten", "GatherElements",
             "GatherND", "Identity", "Reshape", "ReverseSequence", "SpaceToDepth", "Split", "Squeeze", "Tile",
             "Transpose", "Unsqueeze"},
            of_first_input);
  rules.add({"Gather", "Slice"}, of_selection);
  rules.add({"Concat"}, [](RangeQuery& query) { return fold_inputs(query, hull); });
  rules.add({"Where"}, [](RangeQuery& query) { return hull(query.input(1), query.input(2)); });
  rules.add({"Trilu", "CenterCropPad"}, [](RangeQuery& query) { return hull(query.input(0), kOnlyZero); });
  rules.add({"OneHot"}, [](RangeQuery& query) { return query.input(2); });
  rules.add({"EyeLike", "Bernoulli"}, [](RangeQuery& /*query*/) { return Bounds{0, 1}; });
  rules.add({"Scatter", "ScatterElements", "ScatterND"}, of_scatter);
  rules.add({"Pad"}, of_pad);
  rules.add({"ConstantOfShape"}, of_constant_of_shape);
  rules.add({"If"}, of_if);
}

void add_size_ranges(RangeRules& rules) {
  rules.add({"Shape"}, [](RangeQuery& query) { return of_dimensions(query, query.node.input(0)); });
  rules.add({"Size"}, [](RangeQuery& query) { return size_of_tensor(query.shapes, query.node.input(0)); });
  rules.add({"ArgMax", "ArgMin"}, indices_along(0));
  rules.add({"TopK"}, indices_along(-1));
  rules.add({"NonZero", "NonMaxSuppression"}, [](RangeQuery& query) {
    const Value* indexed = query.node.input(query.node.is("NonZero") ? 0 : 1);
    return indices_below(size_of_axis(query.shapes, indexed, std::nullopt));
  });
  rules.add({"Unique"}, of_unique);
}

}  // namespace onnx_rewrite
