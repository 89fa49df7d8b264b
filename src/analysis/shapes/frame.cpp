#include "analysis/shapes/frame.h"

#include <algorithm>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/operators/schemas.h"
#include "analysis/shapes/onnx_inference.h"
#include "analysis/shapes/rules.h"
#include "analysis/shapes/sequences.h"
#include "analysis/walk.h"
#include "ir/order.h"

namespace onnx_rewrite {
namespace {

const Attribute* find_named(const std::vector<Attribute>& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

/// A subgraph's inputs come from the node that owns it.
const Node* node_that_defines(const Value& value) {
  if (constant_of(&value)) return nullptr;
  return value.is_graph_input() ? value.graph().owner() : value.producer();
}

Facts facts_without_node(const Value& value) {
  const TensorPtr constant = constant_of(&value);
  return constant ? facts_of(constant) : Facts();
}

/// Whether ONNX or one of our rules tells anything about the node's outputs.
bool has_inference(const Node& node) {
  const Operator& op = node.op();
  if (!op.is_built_in(op.domain)) return op.function != nullptr;
  const bool has_rule = shape_rules().knows(op) && !node.is_too_new();
  return has_rule || operator_version(op.domain, op.name, node.graph().opset(op.domain));
}

}  // namespace

const Facts& Frame::of(const Value& value) {
  if (const Facts* known = facts_.find(value)) return *known;
  resolve(value);
  return *facts_.find(value);
}

void Frame::bind(const Value& value, Facts facts) {
  settle(facts);
  facts_.assign(value, std::move(facts));
}

/// With a stack of its own, since a graph may be 100,000 nodes deep.
void Frame::resolve(const Value& value) {
  std::vector<const Value*> pending{&value};
  const auto postpone = [&](const Value* needed) {
    if (needed && !facts_.find(*needed)) pending.push_back(needed);
  };
  while (!pending.empty()) {
    const Value& next = *pending.back();
    const size_t height = pending.size();
    const Node* node = facts_.find(next) ? nullptr : node_that_defines(next);
    if (node) {
      std::ranges::for_each(node->inputs(), postpone);
      std::ranges::for_each(captured_values(*node), postpone);
      if (pending.size() > height) continue;
      infer(*node);
    }
    if (!facts_.find(next)) bind(next, facts_without_node(next));
    pending.pop_back();
  }
}

std::vector<Facts> Frame::run(const Graph& graph, std::vector<Facts> inputs) {
  inputs.resize(graph.inputs().size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& input = *graph.inputs()[i].value;
    bind(input, constant_of(&input) ? facts_without_node(input) : std::move(inputs[i]));
  }
  for (const Node& node : graph.nodes()) {
    --state_.inner_node_budget;
    infer(node);
  }
  std::vector<Facts> outputs;
  for (const Declaration& output : graph.outputs()) outputs.push_back(of(*output.value));
  return outputs;
}

void Frame::infer(const Node& node) {
  std::vector<Facts> outputs;
  const bool has_rules = has_inference(node);
  if (node.is("Constant") && constant_of(node.output(0))) {
    outputs.push_back(facts_without_node(*node.output(0)));
  } else if (std::optional<NodeView> view = has_rules ? view_of(node) : std::nullopt) {
    infer_operator(*view);
    outputs = std::move(view->outputs());
  }
  outputs.resize(node.outputs().size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!node.output(i)) continue;
    const bool is_unexplained =
        !has_rules || (node.op().is_foreign() && outputs[i].type == ElementType::kUndefined &&
                       outputs[i].container_type.empty());
    bind(*node.output(i), is_unexplained ? stated_facts(*node.output(i)) : std::move(outputs[i]));
  }
}

/// Nothing if the node depends on what a caller gives, and this frame has no caller.
std::optional<NodeView> Frame::view_of(const Node& node) {
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : node.attributes()) {
    const auto* reference = attribute.as<AttributeReference>();
    if (!reference) {
      attributes.push_back(attribute);
      continue;
    }
    if (!call_) return std::nullopt;
    const Attribute* given = find_named(call_->attributes(), reference->name);
    if (!given) given = find_named(call_->node().op().function->defaults, reference->name);
    if (given && (given->as<const Graph*>() || given->as<std::monostate>())) return std::nullopt;
    if (given) attributes.push_back({attribute.name, given->value});
  }
  std::vector<const Facts*> inputs;
  inputs.reserve(node.inputs().size());
  for (const Value* input : node.inputs())
    inputs.push_back(input && !is_left_out(*input) ? &of(*input) : nullptr);
  return NodeView(node, std::move(inputs), std::move(attributes), state_.dim_equalities);
}

bool Frame::is_left_out(const Value& value) const {
  return call_ && value.is_graph_input() && !value.graph().owner() && !call_->has_input(input_index(value));
}

void Frame::infer_operator(NodeView& view) {
  const Node& node = view.node();
  if (node.op().function) {
    infer_call(view);
    return;
  }
  std::optional<std::string> objection;
  if (node.subgraphs().empty()) {
    objection = state_.memo.infer(view);
    if (!objection) shape_rules().apply(view);
    if (!objection && node.is("SequenceAt")) infer_sequence_item(view, *this);
    if (!objection && node.is("ConcatFromSequence")) infer_joined_sequence(view, *this);
  } else {
    infer_control_flow(view, *this, state_.inner_node_budget > 0);
    objection = objection_to_branches(view, *this);
  }
  // An objection inside a call is one to the call.
  const Node* blamed = outermost_call_ ? outermost_call_ : &node;
  if (objection) {
    state_.objections[blamed] = *std::move(objection);
  } else if (!call_) {
    state_.objections.erase(blamed);
  }
}

void Frame::infer_call(NodeView& view) {
  constexpr int kMaxCallDepth = 64;
  if (call_depth_ >= kMaxCallDepth || state_.inner_node_budget <= 0) return;
  Frame callee(state_);
  callee.call_ = &view;
  callee.outermost_call_ = outermost_call_ ? outermost_call_ : &view.node();
  callee.call_depth_ = call_depth_ + 1;
  std::vector<Facts> inputs(view.input_count());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (view.has_input(i)) inputs[i] = view.input(i);
  }
  std::vector<Facts> outputs = callee.run(*view.node().op().function->body, std::move(inputs));
  outputs.resize(view.outputs().size());
  view.outputs() = std::move(outputs);
}

Facts Frame::stated_facts(const Value& value) const {
  const Declaration* declaration = value.declaration();
  if (!declaration) return {};
  if (!declaration->type) return {.container_type = container_type_of(*declaration)};
  if (!state_.trusts_stated_shapes) return {.type = declaration->type->element};
  return facts_of(*declaration->type, [&](const std::string& name) {
    return state_.input_symbols.contains(name) ? state_.input_symbols.at(name) : Dim();
  });
}

}  // namespace onnx_rewrite
