// Operators for which the opset decides what sizes they take or give.
#include <algorithm>
#include <string>

#include "analysis/functions.h"
#include "analysis/shapes/shapes.h"
#include "ir/graph.h"
#include "ops/split.h"
#include "passes/convert/opset/rules.h"

namespace onnx_rewrite::opset {
namespace {

bool is_never_zero(const Dim& dim) { return dim.bounds().low > 0 || dim.bounds().high < 0; }

Operand rounded_up_sizes(Conversion& to, int64_t axis, int64_t count) {
  Builder& builder = to.builder;
  const Operand length = to.size_of(0, axis);
  const Operand others = builder.integers(Integers{count - 1}, "others");
  const Operand part = builder.call(
      "Div", {builder.call("Add", {length, others}), builder.integers(Integers{count}, "count")});
  const Operand last = builder.call("Sub", {length, builder.call("Mul", {part, others})});
  return builder.call("Concat", {builder.call("Expand", {part, others}), last}, {{"axis", int64_t{0}}});
}

/// Whether no 0 of a Reshape's sizes could be read in two ways.
bool has_no_doubtful_zero(const Conversion& to) {
  const std::optional<Shape>& shape = to.facts(0).shape;
  if (shape && std::ranges::all_of(*shape, is_never_zero)) return true;
  if (!to.facts(1).contents) return false;
  const std::vector<Dim>& sizes = *to.facts(1).contents;
  // Under allowzero, no 0 may stand beside a -1.
  if (std::ranges::any_of(sizes, [](const Dim& size) { return size.number() == -1; })) return true;
  for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    if (!is_never_zero(sizes[axis]) && !is_same(sizes[axis], to.dim(0, axis))) return false;
  }
  return true;
}

/// The sizes, with -1 for the one that may be 0. Nothing unless all others are positive numbers.
std::optional<Integers> with_one_open_size(const Conversion& to) {
  Integers sizes;
  for (const Dim& size : to.facts(1).contents.value_or(std::vector<Dim>()))
    sizes.push_back(size.number() > 0 ? *size.number() : -1);
  return std::ranges::count(sizes, -1) == 1 ? std::optional(sizes) : std::nullopt;
}

/// How rounding up treats the last window of an axis.
enum class LastWindow { kWhole, kOverhangs, kInPadding, kUnknown };

LastWindow last_window(const Conversion& to, size_t axis, size_t axis_count) {
  const auto entry = [&](std::string_view name, size_t index, int64_t fallback) {
    const auto list = to.attribute<Integers>(name);
    return index < list.size() ? list[index] : fallback;
  };
  const std::optional<int64_t> length = to.dim(0, static_cast<int64_t>(axis) + 2).number();
  const int64_t stride = entry("strides", axis, 1);
  if (!length || stride < 1) return LastWindow::kUnknown;
  const int64_t data_end = entry("pads", axis, 0) + *length;
  const int64_t reach = ((entry("kernel_shape", axis, 1) - 1) * entry("dilations", axis, 1)) + 1;
  const int64_t room = data_end + entry("pads", axis + axis_count, 0) - reach;
  if (room % stride == 0) return LastWindow::kWhole;
  return ((room / stride) + 1) * stride >= data_end ? LastWindow::kInPadding : LastWindow::kOverhangs;
}

}  // namespace

void count_split_outputs(Conversion& to) {
  if (to.is_empty(1)) {
    to.keep_inputs(1);
    to.set("num_outputs", std::ssize(to.node.outputs()));
  } else if (!is_always_given(to.input(1))) {
    refuse("some calls of its function leave out the sizes '{}'", to.input(1).name());
  }
}

// Before opset 18, the parts of a Split without sizes have to be equal.
void size_split_outputs(Conversion& to) {
  if (!to.has("num_outputs")) return;
  to.drop("num_outputs");
  const int64_t count = std::ssize(to.node.outputs());
  const auto axis = to.attribute<int64_t>("axis");
  const Dim length = to.dim(0, axis);
  if (count < 2 || exact_quotient(length, count)) return;
  to.set_input(1, length.number() ? to.builder.integers(rounded_up_parts(*length.number(), count), "sizes")
                                  : rounded_up_sizes(to, axis, count));
}

// Without allowzero a 0 copies the input's size. A -1 in its place comes to 0, since the data is then empty.
void drop_allowzero(Conversion& to) {
  if (to.take<int64_t>("allowzero") == 0 || has_no_doubtful_zero(to)) return;
  Builder& builder = to.builder;
  if (const std::optional<Integers> sizes = with_one_open_size(to)) {
    to.set_input(1, builder.integers(*sizes, "shape"));
    return;
  }
  const std::optional<Integers> constant = to.try_integers(1);
  if (constant) refuse("several of its sizes are 0, which opset 13 cannot say");
  const Operand is_zero = builder.call("Equal", {&to.input(1), builder.integer(0, "zero")});
  to.set_input(1, builder.call("Where", {is_zero, builder.integer(-1, "open"), &to.input(1)}));
  builder.add_caveat({"empty-tensor", "without allowzero, it fails if two of its sizes are 0 at once"});
}

// Opset 22 says that a window which would start in the padding is left out, as runtimes did before. Only the
// older inference counts it, so sizes that it can compute must not depend on that.
void check_pool_windows(Conversion& to) {
  if (to.attribute<int64_t>("ceil_mode") == 0 ||
      to.attribute<std::string>("auto_pad", "NOTSET").starts_with("SAME"))
    return;
  std::vector<LastWindow> windows(to.attribute<Integers>("kernel_shape").size());
  for (size_t axis = 0; axis < windows.size(); ++axis) windows[axis] = last_window(to, axis, windows.size());
  if (std::ranges::count(windows, LastWindow::kInPadding) == 0) return;
  const auto rounds_down = [](LastWindow last) {
    return last == LastWindow::kWhole || last == LastWindow::kInPadding;
  };
  if (to.builder.opset() >= 22 || !std::ranges::all_of(windows, rounds_down))
    refuse("its last window starts in the padding, and only opsets before 22 count that one");
  to.drop("ceil_mode");
}

void check_branch_shapes(Conversion& to) {
  const std::vector<const Graph*> branches = to.node.subgraphs();
  const auto agree = [&](const Declaration& a, const Declaration& b) {
    return have_same_shape(to.knowledge.shapes.of(*a.value), to.knowledge.shapes.of(*b.value));
  };
  if (branches.size() != 2 || !std::ranges::equal(branches[0]->outputs(), branches[1]->outputs(), agree))
    refuse("its branches may give different shapes, which an If allows from opset 11 on");
}

void check_equal_shapes(Conversion& to) {
  const size_t count = to.node.inputs().size();
  bool broadcasts = false;
  for (size_t i = 1; i < count; ++i) broadcasts |= !have_same_shape(to.facts(0), to.facts(i));
  if (!broadcasts) return;
  if (!to.node.is("Sum")) refuse("its inputs may differ in shape, and it broadcasts only from opset 8 on");
  to.become("Add", {&to.input(0), &to.input(1)});
  for (size_t i = 2; i < count; ++i) to.then("Add", {&to.input(i)});
}

}  // namespace onnx_rewrite::opset
