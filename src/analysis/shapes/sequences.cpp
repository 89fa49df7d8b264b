// PyTorch exports `split`, `chunk` and `unbind` as a sequence that is taken apart at once.
#include "analysis/shapes/sequences.h"

#include "analysis/shapes/dim_functions.h"
#include "analysis/walk.h"

namespace onnx_rewrite {
namespace {

/// `split` lists the parts' lengths, or is a scalar: the length of all but the last.
Dim length_of_part(const Dim& whole, const Facts& split, int64_t position) {
  require(split.contents && split.shape);
  const std::vector<Dim>& lengths = *split.contents;
  if (!split.shape->empty()) return lengths[normalized_axis(position, lengths.size())];
  const Dim& each = lengths.front();
  const Dim parts_before = position < 0 ? ceil_div(whole, each) + position : Dim(position);
  return min_of(each, whole - parts_before * each);
}

Shape shape_of_part(const Node& split, int64_t position, Frame& frame) {
  const std::optional<int64_t> stated_axis = split.attribute_or<int64_t>("axis", 0);
  const std::optional<int64_t> keepdims = split.attribute_or<int64_t>("keepdims", 1);
  require(stated_axis && keepdims && split.input(0) && frame.of(*split.input(0)).shape);
  Shape shape = *frame.of(*split.input(0)).shape;
  const size_t axis = normalized_axis(*stated_axis, shape.size());
  if (*keepdims != 0) {
    shape[axis] = split.input(1) ? length_of_part(shape[axis], frame.of(*split.input(1)), position) : Dim(1);
    return shape;
  }
  require(!split.input(1));  // The specification then ignores keepdims, which not every runtime may.
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
  return shape;
}

}  // namespace

void infer_sequence_item(NodeView& view, Frame& frame) {
  try {
    const std::optional<int64_t> position = view.scalar(1).number();
    require(position && view.has_input(0) && view.node().input(0)->producer());
    const Node& source = *view.node().input(0)->producer();
    if (source.is("SplitToSequence")) view.set_shape(shape_of_part(source, *position, frame));
    if (!source.is("SequenceConstruct")) return;
    const Value* item = source.input(normalized_axis(*position, source.inputs().size()));
    require(item && frame.of(*item).shape);
    view.set_shape(*frame.of(*item).shape);
  } catch (const NotKnown&) {
    return;  // What ONNX has inferred stands.
  }
}

void infer_joined_sequence(NodeView& view, Frame& frame) {
  const Node* construct = producer_if(view.node().input(0), "SequenceConstruct");
  const std::optional<Shape>& item = construct ? frame.of(*construct->input(0)).shape : std::nullopt;
  if (item && !view.output().shape)
    view.output().shape.emplace(item->size() + (view.integer("new_axis", 0) != 0 ? 1 : 0));
}

}  // namespace onnx_rewrite
