#include "passes/optimize/fold_constants/size_index.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "ir/model.h"

namespace onnx_rewrite::fold {

bool SizeIndex::Key::operator<(const Key& other) const {
  if (const auto order = std::tie(graph, type, dims) <=> std::tie(other.graph, other.type, other.dims);
      order != 0)
    return order < 0;
  return std::ranges::lexicographical_compare(
      contents, other.contents, [](const Dim& a, const Dim& b) { return compare_forms(a, b) < 0; });
}

SizeIndex::SizeIndex(const Model& model, ShapeAnalysis& shapes) : shapes_(shapes) {
  number(model.graph());
  for (const Function& function : model.functions()) number(*function.body);
  for (const Declaration& input : model.graph().inputs()) {
    if (input.value->is_removed()) continue;
    const std::optional<Shape>& shape = shapes.of(*input.value).shape;
    if (shape) add_by_size(tensors_by_size_, model.graph(), *input.value, *shape);
  }
}

void SizeIndex::number(const Graph& graph) {
  for (const Declaration& input : graph.inputs()) places_.assign(*input.value, {});
  for (const Node& node : graph.nodes()) {
    const size_t before = nodes_counted_++;
    for (const Graph* subgraph : node.subgraphs()) number(*subgraph);
    for (const Value* output : node.outputs()) {
      if (output) places_.assign(*output, {before, nodes_counted_});
    }
  }
}

void SizeIndex::insert(Table& table, Key key, const Value& value) {
  constexpr size_t kMostAlternatives = 8;
  std::vector<const Value*>& values = table[std::move(key)];
  std::erase_if(values, [](const Value* held) { return held->is_removed(); });
  if (values.size() < kMostAlternatives && std::ranges::count(values, &value) == 0) values.push_back(&value);
}

void SizeIndex::add_by_size(Table& table, const Graph& graph, const Value& value,
                            std::span<const Dim> sizes) {
  for (const Dim& size : sizes) {
    if (size.is_known() && !size.number()) insert(table, {.graph = &graph, .contents = {size}}, value);
  }
}

void SizeIndex::add(const Node& node) {
  const Value& output = *node.output(0);
  const Facts& facts = shapes_.of(output);
  insert(by_contents_, {&node.graph(), facts.type, *numbers_of(*facts.shape), *facts.contents}, output);
  if (!node.is("Shape")) return;
  add_by_size(lists_by_size_, node.graph(), output, *facts.contents);
  if (const std::optional<Shape>& shape = shapes_.of(*node.input(0)).shape)
    add_by_size(tensors_by_size_, node.graph(), *node.input(0), *shape);
}

std::vector<const Value*> SizeIndex::readable(const Table& table, const Node& reader, Key key) const {
  std::vector<const Value*> values;
  const Place* place = places_.find(*reader.output(0));
  if (!place) return values;
  for (key.graph = &reader.graph(); key.graph; key.graph = key.graph->parent()) {
    const auto found = table.find(key);
    if (found == table.end()) continue;
    std::ranges::copy_if(found->second, std::back_inserter(values), [&](const Value* value) {
      const Place* defined = places_.find(*value);
      return !value->is_removed() && defined && defined->after_producer <= place->before_producer;
    });
  }
  return values;
}

const Value* SizeIndex::find_equal(const Node& reader, ElementType type, const Dims& dims,
                                   std::span<const Dim> contents) const {
  const auto values =
      readable(by_contents_, reader, {nullptr, type, dims, {contents.begin(), contents.end()}});
  return values.empty() ? nullptr : values.front();
}

SizeIndex::Run SizeIndex::find_run(const Node& reader, std::span<const Dim> sizes) const {
  Run best;
  for (const Value* tensor : readable(tensors_by_size_, reader, {.contents = {sizes.front()}})) {
    const Shape shape = shapes_.of(*tensor).shape.value_or(Shape());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const size_t length =
          std::ranges::mismatch(sizes, std::span(shape).subspan(axis), is_same).in1 - sizes.begin();
      if (length > best.length) best = {tensor, static_cast<int64_t>(axis), length};
    }
  }
  return best;
}

std::optional<SizeIndex::Selection> SizeIndex::find_selection(const Node& reader,
                                                              std::span<const Dim> sizes) const {
  const auto symbolic = std::ranges::find_if(sizes, [](const Dim& size) { return !size.number(); });
  if (symbolic == sizes.end()) return std::nullopt;
  for (const Value* list : readable(lists_by_size_, reader, {.contents = {*symbolic}})) {
    const Shape held = shapes_.of(*list).contents.value_or(Shape());
    Selection selection{list};
    for (const Dim& size : sizes) {
      const auto found = std::ranges::find_if(held, [&](const Dim& each) { return is_same(each, size); });
      if (found != held.end()) selection.indices.push_back(found - held.begin());
    }
    if (selection.indices.size() == sizes.size()) return selection;
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite::fold
