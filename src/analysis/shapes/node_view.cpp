#include "analysis/shapes/node_view.h"

#include <algorithm>
#include <numeric>

#include "analysis/shapes/dim_functions.h"
#include "ir/graph.h"

namespace onnx_rewrite {

size_t normalized_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count);
  return axis < 0 ? axis + count : axis;
}

NodeView::NodeView(const Node& node, std::vector<const Facts*> inputs, std::vector<Attribute> attributes,
                   DimEqualities& dim_equalities)
    : node_(node),
      inputs_(std::move(inputs)),
      attributes_(std::move(attributes)),
      outputs_(node.outputs().size()),
      dim_equalities_(dim_equalities) {}

int64_t NodeView::opset() const { return node_.graph().opset(node_.op().domain); }

const Facts& NodeView::input(size_t index) const {
  require(has_input(index));
  return *inputs_[index];
}

const Shape& NodeView::shape(size_t index) const {
  require(input(index).shape.has_value());
  return *input(index).shape;
}

std::vector<Dim> NodeView::contents(size_t index) const {
  if (input(index).contents) return *input(index).contents;
  const std::optional<int64_t> count = small_count(input(index).shape);
  require(count.has_value());
  return std::vector<Dim>(*count);
}

Dim NodeView::scalar(size_t index) const {
  const auto& elements = input(index).contents;
  return elements && elements->size() == 1 ? elements->front() : Dim();
}

std::vector<int64_t> NodeView::numbers(size_t index) const {
  auto all = numbers_of(contents(index));
  require(all.has_value());
  return *std::move(all);
}

std::optional<std::vector<Dim>> NodeView::list(std::string_view name, size_t index) const {
  if (const auto* given = find_attribute<std::vector<int64_t>>(name))
    return std::vector<Dim>(given->begin(), given->end());
  return has_input(index) ? std::optional(contents(index)) : std::nullopt;
}

std::vector<size_t> NodeView::axes(size_t index, size_t rank) const {
  const std::optional<std::vector<Dim>> given = list("axes", index);
  std::vector<size_t> normalized(given ? given->size() : rank);
  std::iota(normalized.begin(), normalized.end(), 0);
  for (size_t i = 0; given && i < given->size(); ++i) {
    require((*given)[i].number().has_value());
    normalized[i] = normalized_axis(*(*given)[i].number(), rank);
  }
  return normalized;
}

Facts& NodeView::output(size_t index) {
  require(index < outputs_.size());
  return outputs_[index];
}

void NodeView::set_shape(Shape shape, size_t index) {
  std::optional<Shape>& theirs = output(index).shape;
  if (theirs && theirs->size() != shape.size()) {
    theirs.reset();
    return;
  }
  for (size_t i = 0; theirs && i < shape.size(); ++i) {
    const Dim& other = (*theirs)[i];
    if (!shape[i].is_known()) shape[i] = other;
    if (shape[i].number() && other.number() && shape[i].number() != other.number()) shape[i] = Dim::symbol();
  }
  theirs = std::move(shape);
}

void NodeView::note_meeting(const Dim& a, const Dim& b) {
  if (!a.terms().empty() && !b.terms().empty() && !is_same(a, b)) dim_equalities_.emplace_back(a, b);
}

Dim NodeView::agree(const Dim& a, const Dim& b) {
  note_meeting(a, b);
  if (a.number() || b.number()) return a.number() ? a : b;
  return !dim_text(a) && dim_text(b) ? b : a;
}

Shape NodeView::broadcast(std::span<const Dim> a, std::span<const Dim> b) {
  Shape result(std::max(a.size(), b.size()));
  const auto aligned = [&](std::span<const Dim> dims, size_t axis) {
    const size_t missing = result.size() - dims.size();
    return axis < missing ? Dim(1) : dims[axis - missing];
  };
  for (size_t axis = 0; axis < result.size(); ++axis) {
    note_meeting(aligned(a, axis), aligned(b, axis));
    result[axis] = broadcast_of(aligned(a, axis), aligned(b, axis));
  }
  return result;
}

}  // namespace onnx_rewrite
