#include "rewrite/sketch.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/constants/constants.h"
#include "ir/graph.h"
#include "rewrite/apply/applier.h"
#include "rewrite/patch.h"

namespace onnx_rewrite {
namespace {

constexpr size_t kMostNodesSketched = 8;
constexpr size_t kMostNodesInDetail = 3;  ///< Past that, constants are left out and values are counted.
constexpr size_t kMostValuesListed = 5;

/// A value of the graph or a fresh one, with the box that it gets where no sketched node produces it.
struct Wire {
  const void* identity = nullptr;
  Box box;
  bool leaves = false;  ///< Something beyond the sketch reads it.
};

struct Step {
  std::string op;  ///< Empty if the input simply stands in for the output.
  std::vector<Wire> inputs;
  std::vector<Wire> outputs;
};

class Sketcher {
 public:
  Sketch draw(std::span<const Step> steps) && {
    is_detailed_ = steps.size() <= kMostNodesInDetail;
    for (const Step& step : steps.first(std::min(steps.size(), kMostNodesSketched))) draw(step);
    if (steps.size() > kMostNodesSketched) draw_rest(steps.subspan(kMostNodesSketched));
    return std::move(boxes_);
  }

 private:
  bool is_too_many(size_t values) const { return values > (is_detailed_ ? kMostValuesListed : 1); }

  size_t add(Box box) {
    boxes_.push_back(std::move(box));
    return boxes_.size() - 1;
  }

  void draw(const Step& step) {
    std::vector<size_t> reads = draw_inputs(step.inputs);
    if (!step.op.empty()) reads = {add({.label = step.op, .reads = std::move(reads)})};
    std::vector<Box> leaving;
    for (const Wire& output : step.outputs) {
      if (!reads.empty()) sources_[output.identity] = reads.front();
      if (output.leaves) leaving.push_back({output.box.kind, output.box.label, reads});
    }
    if (is_too_many(leaving.size())) leaving = {many_values(leaving.size(), reads)};
    for (Box& box : leaving) add(std::move(box));
  }

  std::vector<size_t> draw_inputs(std::vector<Wire> inputs) {
    if (!is_detailed_)
      std::erase_if(inputs, [](const Wire& input) { return input.box.kind == Box::kConstant; });
    const auto is_new = [&](const Wire& input) { return !sources_.contains(input.identity); };
    const size_t new_count = std::ranges::count_if(inputs, is_new);
    const bool is_crowded = is_too_many(new_count);
    std::set<size_t> reads;
    if (is_crowded) reads.insert(add(many_values(new_count, {})));
    for (const Wire& input : inputs) {
      if (is_new(input) && !is_crowded) sources_[input.identity] = add(input.box);
      if (!is_new(input)) reads.insert(sources_[input.identity]);
    }
    return {reads.begin(), reads.end()};
  }

  void draw_rest(std::span<const Step> steps) {
    std::set<size_t> reads;
    for (const Step& step : steps) {
      for (const Wire& input : step.inputs) {
        if (sources_.contains(input.identity)) reads.insert(sources_[input.identity]);
      }
    }
    add({.label = fmt::format("{} more", steps.size()), .reads = {reads.begin(), reads.end()}});
  }

  static Box many_values(size_t count, std::vector<size_t> reads) {
    return {Box::kValue, fmt::format("{} values", count), std::move(reads)};
  }

  bool is_detailed_ = true;
  Sketch boxes_;
  std::map<const void*, size_t> sources_;
};

Box box_of(std::string_view name, bool is_constant) {
  return {is_constant ? Box::kConstant : Box::kValue, std::string(name)};
}

class PatchSteps {
 public:
  explicit PatchSteps(const Patch& patch)
      : patch_(patch),
        gone_(nodes_gone_with(patch, kMostNodesSketched)),
        is_gone_(gone_.begin(), gone_.end()) {
    std::erase_if(gone_, [&](const Node* node) { return node != patch.subject && node->is("Constant"); });
    std::ranges::reverse(gone_);  // Producers first, where positions are equal.
    std::ranges::stable_sort(gone_, {}, &Node::position);
  }

  std::vector<Step> before() const {
    std::vector<Step> steps;
    steps.reserve(gone_.size());
    for (const Node* node : gone_) steps.push_back(step_of(*node));
    return steps;
  }

  std::vector<Step> after() const {
    std::vector<Step> steps;
    steps.reserve(patch_.initializers.size() + patch_.nodes.size() + patch_.redirects.size());
    for (const auto& [value, tensor] : patch_.initializers)
      steps.push_back({.outputs = {{value, box_of(value->name(), true), true}}});
    for (const NewNode& node : patch_.nodes)
      steps.push_back({node.op, wires(node.inputs), results(node.outputs)});
    if (patch_.unwrapped) {
      for (const Node& node : patch_.unwrapped->nodes()) steps.push_back(step_of(node));
    }
    for (const auto [from, to] : patch_.redirects) steps.push_back({"", wires({to}), results({from})});
    return steps;
  }

 private:
  Step step_of(const Node& node) const {
    const Operands inputs(node.inputs().begin(), node.inputs().end());
    const Operands outputs(node.outputs().begin(), node.outputs().end());
    Step step{node.op().qualified_name(), wires(inputs), results(outputs)};
    for (Wire& output : step.outputs) output.box.kind = Box::kValue;
    return step;
  }

  bool leaves(const Value& value) const {
    if (&value.graph() == patch_.unwrapped) return false;
    return std::ranges::any_of(value.uses(), [&](const Use& use) { return !is_gone_.contains(use.node); });
  }

  std::vector<Wire> wires(const Operands& operands) const {
    std::vector<Wire> list;
    for (const Operand& operand : operands) {
      if (operand.fresh) {
        const NewValue& value = patch_.values[*operand.fresh];
        list.push_back({&value, box_of(value.name_hint, value.constant != nullptr)});
      } else if (const Value* value = operand.existing) {
        list.push_back({value, box_of(value->name(), constant_of(value) != nullptr)});
      }
    }
    return list;
  }

  /// The wires of outputs. Only those need their readers looked at, of which an input may have thousands.
  std::vector<Wire> results(const Operands& operands) const {
    std::vector<Wire> list;
    for (const Operand& operand : operands) {
      for (Wire& wire : wires({operand})) {
        wire.leaves = operand.existing && leaves(*operand.existing);
        list.push_back(std::move(wire));
      }
    }
    return list;
  }

  const Patch& patch_;
  std::vector<const Node*> gone_;
  std::set<const Node*> is_gone_;
};

}  // namespace

Example example_of(const Patch& patch) {
  const PatchSteps steps(patch);
  const Node& subject = *patch.subject;
  return {fmt::format("{} '{}': {}", subject.op().qualified_name(), subject.label(), patch.description),
          Sketcher().draw(steps.before()), Sketcher().draw(steps.after())};
}

}  // namespace onnx_rewrite
