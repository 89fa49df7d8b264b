// If, Loop and Scan. A symbol that is made inside a body stands for one iteration, and must not leave it.
#include <algorithm>
#include <utility>

#include "analysis/shapes/dim_functions.h"
#include "analysis/shapes/frame.h"

namespace onnx_rewrite {
namespace {

using FactsList = std::vector<Facts>;

const Graph& body_of(const NodeView& view, std::string_view name) {
  const auto* body = view.attribute<const Graph*>(name, nullptr);
  require(body != nullptr);
  return *body;
}

void infer_if(NodeView& view, Frame& frame) {
  const FactsList if_true = frame.run(body_of(view, "then_branch"), {});
  const FactsList if_false = frame.run(body_of(view, "else_branch"), {});
  require(if_true.size() == view.outputs().size() && if_false.size() == if_true.size());
  const std::optional<int64_t> condition = view.scalar(0).number();
  for (size_t i = 0; i < if_true.size(); ++i) {
    const Facts& taken = condition == 0 ? if_false[i] : if_true[i];
    view.output(i) = condition ? taken : either_of(if_true[i], if_false[i]);
  }
}

size_t known_count(const Facts& facts) {
  return facts.shape ? 1 + std::ranges::count_if(*facts.shape, &Dim::is_known) : 0;
}

/// A body whose inputs from `first_input` on are fed by its outputs from `first_output` on.
struct Recurrence {
  const Graph& body;
  FactsList inputs;
  size_t first_input;
  size_t first_output;
  size_t count;
};

/// Forgets about the carried values until what is left holds in every iteration. Returns the body's outputs.
FactsList run_to_fixed_point(Recurrence& loop, Frame& frame, bool can_repeat) {
  require(loop.inputs.size() == loop.body.inputs().size() &&
          loop.first_output + loop.count <= loop.body.outputs().size());
  const std::span<Facts> carried = std::span(loop.inputs).subspan(loop.first_input, loop.count);
  for (Facts& facts : carried) {
    facts = {.type = facts.type,
             .shape = can_repeat ? facts.shape : std::nullopt,
             .container_type = facts.container_type};
  }
  while (true) {
    FactsList outputs = frame.run(loop.body, loop.inputs);
    bool is_stable = true;
    for (size_t i = 0; i < carried.size(); ++i) {
      Facts joined = either_of(carried[i], outputs[loop.first_output + i]);
      is_stable = is_stable && known_count(joined) == known_count(carried[i]);
      carried[i] = std::move(joined);
    }
    if (is_stable) return outputs;
  }
}

/// One iteration's value, stacked along a new axis.
Facts stacked(const Facts& slice, int64_t axis, const Dim& length, uint64_t first_inner_symbol) {
  Facts facts{.type = slice.type, .shape = slice.shape};
  if (!facts.shape) return facts;
  for (Dim& dim : *facts.shape) {
    bool is_inner = false;
    for_each_symbol(
        dim, [&](const AtomPtr& symbol) { is_inner = is_inner || symbol->symbol_id >= first_inner_symbol; });
    if (is_inner) dim = Dim();
  }
  const auto place = static_cast<std::ptrdiff_t>(normalized_axis(axis, facts.shape->size() + 1));
  facts.shape->insert(facts.shape->begin() + place, length);
  return facts;
}

uint64_t next_symbol_id() { return Dim::symbol().as_atom()->symbol_id; }

/// ONNX Runtime feeds a scalar, or a list of one where the body declares that.
Facts loop_counter(const Graph& body, size_t index, ElementType type) {
  require(index < body.inputs().size());
  const std::optional<StatedType>& stated = body.inputs()[index].type;
  return {.type = type,
          .shape = stated && stated->shape && stated->shape->empty() ? std::optional(Shape()) : std::nullopt};
}

bool runs_at_least_once(const NodeView& loop) {
  return (!loop.has_input(0) || loop.scalar(0).bounds().low >= 1) &&
         (!loop.has_input(1) || loop.scalar(1).number() == 1);
}

/// Whether the body hands on a true condition as true.
bool keeps_going(const Graph& body, const Facts& condition) {
  if (condition.contents && numbers_of(*condition.contents) == std::vector<int64_t>{1}) return true;
  const Value* source = body.outputs().front().value;
  while (source && source->producer() && source->producer()->is("Identity"))
    source = source->producer()->input(0);
  return source == body.inputs()[1].value;
}

/// After no iteration, ONNX Runtime gives a stacked value 0 for each dimension that is not a number.
Facts with_numbers_only(Facts facts) {
  if (facts.shape) std::ranges::replace_if(*facts.shape, [](const Dim& dim) { return !dim.number(); }, Dim());
  return facts;
}

void infer_loop(NodeView& view, Frame& frame, bool can_repeat) {
  const Graph& body = body_of(view, "body");
  require(view.input_count() >= 2 && body.outputs().size() == view.outputs().size() + 1);
  Recurrence loop{body,
                  {loop_counter(body, 0, ElementType::kInt64), loop_counter(body, 1, ElementType::kBool)},
                  2,
                  1,
                  view.input_count() - 2};
  if (view.has_input(1) && !view.input(1).shape.value_or(Shape(1)).empty()) loop.inputs[1].shape.reset();
  for (size_t i = 2; i < view.input_count(); ++i) loop.inputs.push_back(view.input(i));
  const uint64_t first_inner_symbol = next_symbol_id();
  const FactsList outputs = run_to_fixed_point(loop, frame, can_repeat);
  const bool runs_to_the_end =
      view.has_input(0) && runs_at_least_once(view) && keeps_going(body, outputs.front());
  const Dim trips = runs_to_the_end ? view.scalar(0) : Dim();
  for (size_t i = 0; i < view.outputs().size(); ++i) {
    view.output(i) =
        i < loop.count ? loop.inputs[i + 2] : stacked(outputs[i + 1], 0, trips, first_inner_symbol);
    if (i >= loop.count && !runs_at_least_once(view)) view.output(i) = with_numbers_only(view.output(i));
  }
}

int64_t axis_at(const NodeView& view, std::string_view name, size_t index) {
  const auto axes = view.attribute(name, std::vector<int64_t>());
  return index < axes.size() ? axes[index] : 0;
}

void infer_scan(NodeView& view, Frame& frame, bool can_repeat) {
  const Graph& body = body_of(view, "body");
  const auto scanned = static_cast<size_t>(view.integer("num_scan_inputs", 0));
  // At opset 8 everything has a batch axis as well.
  require(view.opset() >= 9 && scanned <= view.input_count() &&
          body.outputs().size() == view.outputs().size());
  Recurrence scan{body, {}, 0, 0, view.input_count() - scanned};
  Dim length;
  for (size_t i = 0; i < view.input_count(); ++i) {
    Facts& facts = scan.inputs.emplace_back(Facts{.type = view.input(i).type, .shape = view.input(i).shape});
    if (i < scan.count || !facts.shape) continue;
    const size_t axis =
        normalized_axis(axis_at(view, "scan_input_axes", i - scan.count), facts.shape->size());
    length = length.is_known() ? view.agree(length, (*facts.shape)[axis]) : (*facts.shape)[axis];
    facts.shape->erase(facts.shape->begin() + static_cast<std::ptrdiff_t>(axis));
  }
  const uint64_t first_inner_symbol = next_symbol_id();
  const FactsList outputs = run_to_fixed_point(scan, frame, can_repeat);
  for (size_t i = 0; i < view.outputs().size(); ++i) {
    view.output(i) = i < scan.count ? scan.inputs[i]
                                    : stacked(outputs[i], axis_at(view, "scan_output_axes", i - scan.count),
                                              length, first_inner_symbol);
  }
}

}  // namespace

std::optional<std::string> objection_to_branches(const NodeView& view, Frame& frame) {
  constexpr int64_t kFirstWithUnlikeBranches = 11;
  const auto branches = view.node().subgraphs();
  if (!view.node().is("If") || view.opset() >= kFirstWithUnlikeBranches || branches.size() != 2 ||
      !view.has_input(0) || view.scalar(0).number()) {
    return std::nullopt;
  }
  const auto are_alike = [&](const Declaration& first, const Declaration& second) {
    const std::optional<Shape>& a = frame.of(*first.value).shape;
    const std::optional<Shape>& b = frame.of(*second.value).shape;
    return a && b ? std::ranges::equal(*a, *b, is_same) : !a && !b;
  };
  if (std::ranges::equal(branches[0]->outputs(), branches[1]->outputs(), are_alike)) return std::nullopt;
  return "its branches may give different shapes, which If allows only from opset 11 on";
}

void infer_control_flow(NodeView& view, Frame& frame, bool can_repeat) {
  const Node& node = view.node();
  try {
    require(node.is("If") || node.is("Loop") || node.is("Scan"));
    if (node.is("If")) infer_if(view, frame);
    if (node.is("Loop")) infer_loop(view, frame, can_repeat);
    if (node.is("Scan")) infer_scan(view, frame, can_repeat);
  } catch (const NotKnown&) {
    // An enclosing loop may have left facts here that no longer hold.
    for (const Graph* subgraph : node.subgraphs()) frame.run(*subgraph, {});
  }
}

}  // namespace onnx_rewrite
