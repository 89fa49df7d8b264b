// Operators that take a shape, or rearrange one.
#include <algorithm>

#include "analysis/shapes/dim_functions.h"
#include "analysis/shapes/rules.h"

namespace onnx_rewrite {
namespace {

/// A zero in Reshape's target means "as in the input". So a computed entry stands for itself only where
/// it is not zero, where that comes to the same, or where the input then has no elements to lay out.
bool stands_for_itself(const Dim& entry, const Shape* input, size_t axis) {
  if (entry.bounds().low >= 1) return true;
  if (entry.bounds().low < 0 || !input) return false;
  return axis >= input->size() || is_same(entry, (*input)[axis]) ||
         exact_quotient(product_of(*input), entry) ||
         std::ranges::any_of(*input, [&](const Dim& dim) { return is_same(dim, entry); });
}

/// What Reshape's -1 stands for.
Dim remaining_size(Shape input, const Shape& target, size_t free_axis) {
  Dim divisor = 1;
  for (size_t axis = 0; axis < target.size(); ++axis) {
    if (axis == free_axis) continue;
    const auto match =
        std::ranges::find_if(input, [&](const Dim& dim) { return is_same(dim, target[axis]); });
    if (match != input.end() && match->number() != 0) {
      input.erase(match);
    } else {
      divisor = divisor * target[axis];
    }
  }
  return floor_div(product_of(input), divisor);
}

void infer_reshape(NodeView& view) {
  const std::optional<std::vector<Dim>> target = view.list("shape", 1);
  require(target.has_value());
  const Shape* input = view.input(0).shape ? &view.shape(0) : nullptr;
  const bool zero_is_zero = view.integer("allowzero", 0) != 0;
  Shape shape(target->size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Dim& entry = (*target)[axis];
    if (zero_is_zero ? entry.bounds().low >= 0 : stands_for_itself(entry, input, axis)) shape[axis] = entry;
    if (!zero_is_zero && entry.number() == 0)
      shape[axis] = input && axis < input->size() ? (*input)[axis] : Dim();
  }
  // Whatever one open entry holds, the element count decides it.
  const auto is_open = [](const Dim& dim) { return !dim.is_known(); };
  if (input && std::ranges::count_if(shape, is_open) == 1) {
    const size_t axis = std::ranges::find_if(shape, is_open) - shape.begin();
    const bool count_decides =
        (*target)[axis].number() == -1 ||
        std::ranges::all_of(shape, [](const Dim& dim) { return !dim.is_known() || dim.bounds().low >= 1; });
    if (count_decides) shape[axis] = remaining_size(*input, shape, axis);
  }
  view.set_shape(std::move(shape));
}

void infer_flatten(NodeView& view) {
  if (!view.input(0).shape) {
    view.set_shape(Shape(2));
    return;
  }
  const std::span<const Dim> input = view.shape(0);
  const int64_t axis = view.integer("axis", 1);
  const size_t cut = axis == std::ssize(input) ? input.size() : normalized_axis(axis, input.size());
  view.set_shape({product_of(input.first(cut)), product_of(input.subspan(cut))});
}

void infer_squeeze(NodeView& view) {
  view.output().shape.reset();
  const Shape& input = view.shape(0);
  const std::vector<size_t> axes = view.axes(1, input.size());
  const bool drops_all_ones = !view.list("axes", 1);
  require(drops_all_ones || !axes.empty());  // Runtimes differ on what an empty list means.
  Shape shape;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (drops_all_ones) require(input[axis].number() || input[axis].bounds().low > 1);
    const bool is_dropped = drops_all_ones ? input[axis].number() == 1 : std::ranges::count(axes, axis) > 0;
    if (!is_dropped) shape.push_back(input[axis]);
  }
  view.set_shape(std::move(shape));
}

/// Where the axes are not known, their number still gives the rank.
void infer_unsqueeze(NodeView& view) {
  const std::optional<std::vector<Dim>> listed = view.list("axes", 1);
  require(listed.has_value());
  Shape shape(view.shape(0).size() + listed->size());
  view.set_shape(shape);
  for (const size_t axis : view.axes(1, shape.size())) shape[axis] = 1;
  auto next = view.shape(0).begin();
  for (Dim& dim : shape) {
    if (!dim.is_known() && next != view.shape(0).end()) dim = *next++;
  }
  view.set_shape(std::move(shape));
}

void infer_expand(NodeView& view) {
  Shape target = view.contents(1);
  for (Dim& dim : target) dim = dim.as_size();
  view.set_shape(view.broadcast(view.shape(0), target));
}

void infer_tile(NodeView& view) {
  require(view.opset() >= 6);
  Shape shape = view.contents(1);
  require(shape.size() == view.shape(0).size());
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = shape[axis] * view.shape(0)[axis];
  view.set_shape(std::move(shape));
}

void infer_range(NodeView& view) {
  const Dim step = view.scalar(2);
  const int64_t direction = step.bounds().high < 0 ? -1 : 1;
  view.set_shape({max_of(ceil_div((view.scalar(1) - view.scalar(0)) * direction, step * direction), 0)});
}

void infer_shape(NodeView& view) {
  view.output().type = ElementType::kInt64;
  view.set_shape(Shape(1));
  const int64_t rank = std::ssize(view.shape(0));
  const auto clamped = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + rank : index, 0, rank);
  };
  const int64_t start = clamped(view.integer("start", 0));
  const int64_t end = std::max(start, clamped(view.integer("end", rank)));
  view.set_shape({end - start});
  view.output().contents.emplace(view.shape(0).begin() + start, view.shape(0).begin() + end);
}

void infer_size(NodeView& view) {
  view.output() = {.type = ElementType::kInt64, .shape = Shape()};
  view.output().contents = {product_of(view.shape(0))};
}

void infer_depth_to_space(NodeView& view) {
  const Dim block = view.integer("blocksize", 0);
  view.set_shape({view.dim(0, 0), floor_div(view.dim(0, 1), block * block), view.dim(0, 2) * block,
                  view.dim(0, 3) * block});
}

void infer_space_to_depth(NodeView& view) {
  const Dim block = view.integer("blocksize", 0);
  view.set_shape({view.dim(0, 0), view.dim(0, 1) * block * block, floor_div(view.dim(0, 2), block),
                  floor_div(view.dim(0, 3), block)});
}

/// For a scalar, ONNX Runtime gives one row and the specification none.
void infer_non_zero(NodeView& view) {
  view.output().type = ElementType::kInt64;
  const bool has_axes = view.input(0).shape && !view.shape(0).empty();
  view.set_shape({has_axes ? Dim(std::ssize(view.shape(0))) : Dim::symbol(), Dim()});
}

}  // namespace

void add_layout_rules(ShapeRules& rules) {
  rules.add({"Reshape"}, infer_reshape);
  rules.add({"Flatten"}, infer_flatten);
  rules.add({"Squeeze"}, infer_squeeze);
  rules.add({"Unsqueeze"}, infer_unsqueeze);
  rules.add({"Expand"}, infer_expand);
  rules.add({"Tile"}, infer_tile);
  rules.add({"Range"}, infer_range);
  rules.add({"ConstantOfShape"}, [](NodeView& view) { view.set_shape(view.contents(0)); });
  rules.add({"Shape"}, infer_shape);
  rules.add({"Size"}, infer_size);
  rules.add({"DepthToSpace"}, infer_depth_to_space);
  rules.add({"SpaceToDepth"}, infer_space_to_depth);
  rules.add({"NonZero"}, infer_non_zero);
}

}  // namespace onnx_rewrite
