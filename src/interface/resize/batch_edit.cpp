#include "interface/resize/batch_edit.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/constants/constants.h"
#include "interface/prune.h"
#include "interface/resize/batch_size_uses.h"
#include "interface/resize/size_lists.h"

namespace onnx_rewrite {
namespace {

class BatchEditor {
 public:
  BatchEditor(Model& model, const SizeChange& change, const BatchPlan& plan, ShapeAnalysis& shapes,
              PassReport& report)
      : model_(model),
        graph_(model.edit(model.graph())),
        change_(change),
        plan_(plan),
        shapes_(shapes),
        report_(report),
        lists_(model, change) {}

  void run() {
    for_each_value(graph_,
                   [&](const Value& value) { shapes_.of(value); });  // While the graph is the old one.
    std::vector<const Node*> nodes;
    for (const Node& node : graph_.nodes()) nodes.push_back(&node);
    for (const Node* node : nodes) edit(*node);
    state_new_dims();
    unread_.insert(unread_.end(), lists_.new_values().begin(), lists_.new_values().end());
    for (const Value* source : remove_unread_nodes(model_, unread_)) {
      if (source->initializer() && !is_overridable(*source)) graph_.remove(*source);
    }
  }

 private:
  void edit(const Node& node) {
    lists_.move_to(&node);
    if (const std::optional<size_t> entry = batch_entry_of(node, plan_, shapes_)) keep_old_size(node, *entry);
    const auto found = plan_.passages.find(&node);
    if (found == plan_.passages.end()) return;
    const Passage& passage = found->second;
    for (const SharedInput& shared : passage.shared) share(node, shared);
    if (passage.inputs.empty() || !passage.inputs.front()) return;
    const int64_t axis = passage.inputs.front()->axis;
    if (node.is("Reshape")) edit_reshape(node, axis, passage.outputs.front()->axis);
    if (gathers_in_order(node, shapes_)) make_reshape(node, passage.outputs.front()->axis);
    if (node.is("Expand")) edit_expand(node, axis);
    if (node.is("Resize") && node.input(3)) edit_resize(node, axis);
    if (node.is("Squeeze") && !node.input(1) && !node.attribute("axes")) edit_squeeze(node);
  }

  void replace_input(const Node& node, size_t index, const Value& value, std::string detail) {
    unread_.push_back(node.input(index));
    graph_.set_input(node, index, value);
    report_.applied.push_back(remark_on(node, {.detail = std::move(detail)}));
  }

  std::vector<Dim> entries_of(const Node& node, size_t input) {
    const std::optional<std::vector<Dim>>& entries = shapes_.of(*node.input(input)).contents;
    if (!entries) fail_change(change_, node, "has sizes that cannot be inferred");
    return *entries;
  }

  /// Scales an entry that is a multiple of the old batch size.
  void scale_entry(const Node& node, size_t input, const std::vector<Dim>& entries, size_t index) {
    const Value& list = *node.input(input);
    const std::optional<int64_t> number = entries[index].number();
    const Value& entry =
        number ? lists_.batch_times(*number / change_.old_size)
               : lists_.scaled_entry(list, index, lists_.constant({change_.old_size}), lists_.batch_times(1));
    set_entry(node, input, entries, index, entry);
  }

  void set_entry(const Node& node, size_t input, const std::vector<Dim>& entries, size_t index,
                 const Value& entry) {
    replace_input(node, input, lists_.with_entry(node.input(input), entries, index, entry),
                  fmt::format("its size {} follows the batch", index));
  }

  void edit_reshape(const Node& node, int64_t from, int64_t to) {
    std::vector<Dim> entries = entries_of(node, 1);
    const Shape& dims = *shapes_.of(*node.output(0)).shape;
    // A zero copies the input's size. Any entry that is not known may be one.
    const bool copies_batch = from != to && from < std::ssize(entries) &&
                              (entries[from].number() == 0 || entries[from].bounds().low < 0) &&
                              entries[from].number() != -1;
    const bool follows = entries[to].number() == -1 || (entries[to].number() == 0 && from == to);
    if (follows && !copies_batch) return;
    if (numbers_of(dims) && !change_.size.size) {
      set_entry(node, 1, dims, to, lists_.constant({-1}));
    } else if (numbers_of(dims)) {
      scale_entry(node, 1, dims, to);
    } else {
      if (dims[to].number()) entries[to] = dims[to];
      if (copies_batch || entries[to].bounds().low < 0 || entries[to].number() == 0)
        fail_change(change_, node, "has sizes that cannot be told apart from that axis");
      scale_entry(node, 1, entries, to);
    }
  }

  void make_reshape(const Node& gather, int64_t axis) {
    const Value& output = release_output(gather, "became a Reshape, since it takes every element in order");
    const Value& sizes = lists_.with_entry(nullptr, *shapes_.of(output).shape, axis, lists_.constant({-1}));
    lists_.add_node_for(output, "Reshape", {gather.input(0), &sizes});
  }

  /// An entry of 1 leaves the axis as long as it comes.
  void edit_expand(const Node& node, int64_t axis) {
    const std::vector<Dim> entries = entries_of(node, 1);
    const int64_t index = axis - *shapes_.rank(*node.input(0)) + std::ssize(entries);
    if (index >= 0 && entries[index].number() != 1) set_entry(node, 1, entries, index, lists_.constant({1}));
  }

  void edit_resize(const Node& node, int64_t axis) {
    DimEqualities equalities;
    const std::vector<size_t> axes = resized_axes(view_with_facts(node, shapes_, equalities));
    const size_t index = std::ranges::find(axes, axis) - axes.begin();
    if (index < axes.size()) scale_entry(node, 3, entries_of(node, 3), index);
  }

  /// Without axes it would also drop a batch of 1.
  void edit_squeeze(const Node& node) {
    constexpr int64_t kFirstWithAxesInput = 13;
    std::vector<int64_t> axes;
    const Value& data = *node.input(0);
    for (int64_t axis = 0; axis < shapes_.rank(data); ++axis) {
      if (shapes_.static_dim(data, axis) == 1) axes.push_back(axis);
    }
    const Value& output = release_output(node, "names its axes");
    if (axes.empty()) {
      lists_.add_node_for(output, "Identity", {&data});
    } else if (graph_.opset() >= kFirstWithAxesInput) {
      lists_.add_node_for(output, "Squeeze", {&data, &lists_.constant(axes)});
    } else {
      lists_.add_node_for(output, "Squeeze", {&data}, {{"axes", axes}});
    }
  }

  /// Gives the node a new output, and goes on behind it, so that other nodes can make the old one.
  const Value& release_output(const Node& node, std::string detail) {
    report_.applied.push_back(remark_on(node, {.detail = std::move(detail)}));
    const Value& output = *node.output(0);
    graph_.replace_output(output, lists_.fresh_value(output.name()));
    lists_.move_to(node.next());
    return output;
  }

  /// What is computed from a Shape or a Size stays that of a single run, and is scaled where it is used.
  void keep_old_size(const Node& node, size_t index) {
    const Value& output = release_output(node, "gives the size of a single run");
    const Facts& facts = shapes_.of(output);
    if (const TensorPtr constant = change_.is_last ? tensor_of_contents(facts) : nullptr) {
      lists_.make_constant(output, constant);
      return;
    }
    const Value& old_size = lists_.constant({change_.old_size});
    if (node.is("Size")) {
      const Value& divided = lists_.add_node("Div", {node.output(0), &lists_.batch_times(1)});
      lists_.add_node_for(output, "Reshape",
                          {&lists_.add_node("Mul", {&divided, &old_size}), &lists_.constant({})});
      return;
    }
    const std::optional<int64_t> number = (*facts.contents)[index].number();
    const Value& entry = number
                             ? lists_.constant({*number})
                             : lists_.scaled_entry(*node.output(0), index, lists_.batch_times(1), old_size);
    // A later change has to see the other sizes come from the Shape.
    const std::vector<Dim> others =
        change_.is_last ? *facts.contents : std::vector<Dim>(facts.contents->size());
    lists_.add_node_for(output, "Identity", {&lists_.with_entry(node.output(0), others, index, entry)});
  }

  void share(const Node& node, const SharedInput& shared) {
    constexpr int64_t kFirstWithExpand = 8;
    const Value& input = *node.input(shared.index);
    const std::optional<int64_t> length = shapes_.static_dim(input, shared.axis);
    const Value* result = &input;
    if (shared.takes_one_slice)
      result = &lists_.add_node("Gather", {result, &lists_.constant({0})}, {{"axis", shared.axis}});
    if (shared.is_repeated) {
      const Value& count = lists_.batch_times(shared.takes_one_slice ? *length / change_.old_size : 1);
      const Value& counts =
          lists_.with_entry(nullptr, std::vector<Dim>(*shapes_.rank(input), 1), shared.axis, count);
      const bool expands = (shared.takes_one_slice || length == 1) && graph_.opset() >= kFirstWithExpand;
      result = &lists_.add_node(expands ? "Expand" : "Tile", {result, &counts});
    }
    replace_input(node, shared.index, *result, fmt::format("gives '{}' to every sample", input.name()));
  }

  StatedDim new_dim(const Dim& old) const {
    if (!old.number()) return {};
    const int64_t factor = *old.number() / change_.old_size;
    if (change_.size.size) return {.size = element_count(std::array{*change_.size.size, factor})};
    return {.symbol = factor == 1 ? change_.size.symbol : fmt::format("{}*{}", factor, change_.size.symbol)};
  }

  void state_new_dims() {
    std::map<const Value*, std::pair<size_t, StatedDim>> dims;
    for (const auto& [value, placement] : plan_.placements)
      dims[value] = {placement.axis, new_dim(shapes_.dim(*value, placement.axis))};
    state_dims(model_, dims);
  }

  Model& model_;
  Graph& graph_;
  const SizeChange& change_;
  const BatchPlan& plan_;
  ShapeAnalysis& shapes_;
  PassReport& report_;
  SizeLists lists_;
  std::vector<const Value*> unread_;
};

}  // namespace

void edit_batch(Model& model, const SizeChange& change, const BatchPlan& plan, ShapeAnalysis& shapes,
                PassReport& report) {
  require_size_used_as_size(model, change, plan, shapes);
  BatchEditor(model, change, plan, shapes, report).run();
}

}  // namespace onnx_rewrite
