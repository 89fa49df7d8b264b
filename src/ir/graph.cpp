#include "ir/graph.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "ir/model.h"
#include "ir/operator_versions.h"

namespace onnx_rewrite {
namespace {

template <typename T>
std::span<T> allocate(Model& model, size_t count) {
  return {std::pmr::polymorphic_allocator<T>(&model.memory()).allocate(count), count};
}

std::span<const Value*> copy_list(Model& model, ValueList values) {
  const std::span<const Value*> copy = allocate<const Value*>(model, values.size());
  std::ranges::copy(values, copy.begin());
  return copy;
}

// Reads cross graphs, so use lists are edited through values that other graphs own.
Value& unlocked(const Value& value) { return const_cast<Value&>(value); }

}  // namespace

NodeRange::Iterator& NodeRange::Iterator::operator++() {
  constexpr int kAhead = 8;  // Nodes lie side by side, but the processor does not fetch past a page.
  __builtin_prefetch(node + kAhead);
  node = node->next();
  while (node && node->is_removed()) node = node->next();
  return *this;
}

NodeRange::Iterator NodeRange::Iterator::operator++(int) {
  const Iterator before = *this;
  ++*this;
  return before;
}

Graph::Graph(Model& model, const Node* owner, const Function* function)
    : model_(model),
      owner_(owner),
      function_(function),
      node_storage_(&model.node_memory()),
      value_storage_(&model.value_memory()) {}

const Opsets& Graph::opsets() const { return function_ ? function_->opsets : model_.header().opsets; }

int64_t Graph::opset(std::string_view domain) const {
  const auto found = opsets().find(domain);
  return found == opsets().end() ? 0 : found->second;
}

Value& Graph::edit(const Value& value) {
  if (value.graph_ != this) throw std::logic_error("a graph was asked to edit another graph's value");
  return unlocked(value);
}

Node& Graph::edit(const Node& node) {
  if (node.graph_ != this) throw std::logic_error("a graph was asked to edit another graph's node");
  return const_cast<Node&>(node);
}

const Value& Graph::add_value(std::string_view name) {
  return value_storage_.emplace_back(*this, model_.keep(name), &model_.memory());
}

void Graph::rename(const Value& value, std::string_view name) { edit(value).name_ = model_.keep(name); }

void Graph::rename(const Node& node, std::string_view name) { edit(node).name_ = model_.keep(name); }

void Graph::set_extras(const Node& node, std::string_view extras) {
  edit(node).extras_ = model_.keep(extras);
}

void Graph::add_input(Declaration input) {
  Value& value = edit(*input.value);
  value.is_graph_input_ = true;
  value.declaration_ = &inputs_.emplace_back(std::move(input));
}

void Graph::add_output(Declaration output) {
  Value& value = unlocked(*output.value);
  value.is_graph_output_ = true;
  value.uses_.push_back({nullptr, 0});
  const Declaration& stored = outputs_.emplace_back(std::move(output));
  if (!value.declaration_) value.declaration_ = &stored;
}

void Graph::add_value_info(Declaration info) {
  const Declaration& stored = value_info_.emplace_back(std::move(info));
  if (stored.value && !stored.value->declaration_) unlocked(*stored.value).declaration_ = &stored;
}

/// Also drops the value_info that names nothing, or a value that the interface now declares.
void Graph::set_inputs(std::vector<Declaration> inputs) {
  for (const auto* entries : {&inputs_, &outputs_, &value_info_}) {
    for (const Declaration& entry : *entries) {
      if (entry.value && entry.value->graph_ == this) edit(*entry.value).declaration_ = nullptr;
    }
  }
  for (const Declaration& input : std::exchange(inputs_, {})) edit(*input.value).is_graph_input_ = false;
  for (Declaration& input : inputs) add_input(std::move(input));
  for (const Declaration& output : outputs_) {
    if (!output.value->declaration_) unlocked(*output.value).declaration_ = &output;
  }
  for (Declaration& info : std::exchange(value_info_, {})) {
    if (info.value && !info.value->declaration_ && !info.value->is_removed_) add_value_info(std::move(info));
  }
}

void Graph::set_outputs(std::vector<Declaration> outputs) {
  for (const Declaration& output : std::exchange(outputs_, {})) {
    drop_nameless_use(*output.value);
    unlocked(*output.value).declaration_ = nullptr;
  }
  for (Declaration& output : outputs) add_output(std::move(output));
  set_inputs({inputs_.begin(), inputs_.end()});
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): holding the graph is the right to edit.
void Graph::set_stated_type(const Declaration& entry, StatedType type) {
  const_cast<Declaration&>(entry).type = std::move(type);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): holding the graph is the right to edit.
void Graph::set_encoded(const Declaration& entry, std::string encoded) {
  const_cast<Declaration&>(entry).encoded = std::move(encoded);
}

/// With a null tensor, the value is no initializer any more.
void Graph::replace_initializer(const Value& value, TensorPtr tensor) {
  if (!tensor) {
    std::erase(initializers_, &value);
    edit(value).sparse_initializer_ = nullptr;
  }
  edit(value).initializer_ = std::move(tensor);
}

void Graph::set_initializer(const Value& value, TensorPtr tensor) {
  edit(value).initializer_ = std::move(tensor);
  initializers_.push_back(&value);
}

void Graph::set_initializer(const Value& value, SparseTensorPtr tensor) {
  edit(value).sparse_initializer_ = sparse_tensors_.emplace_back(std::move(tensor)).get();
  initializers_.push_back(&value);
}

void Graph::list_as_input(const Value& value) {
  add_input({.value = &value, .type = stated_type_of(*value.initializer())});
  edit(value).is_added_input_ = true;
}

void Graph::pin(const Value& value, bool trainable) {
  Value& pinned = edit(value);
  pinned.uses_.push_back({nullptr, 0});
  pinned.is_trainable_ |= trainable;
}

void Graph::remove(const Value& value) {
  if (!value.uses_.empty() || value.producer_) throw std::logic_error("a value was removed while in use");
  Value& removed = edit(value);
  removed.is_removed_ = true;
  removed.initializer_.reset();
}

const Node& Graph::add_node(const Operator& op, std::string_view name, std::string_view extras,
                            ValueList outputs, const Node* successor) {
  Node& node = node_storage_.emplace_back(*this, op);
  node.is_too_new_ = is_newer_than_rules(op, opset(op.domain));
  node.name_ = model_.keep(name);
  node.extras_ = model_.keep(extras);
  node.outputs_ = copy_list(model_, outputs);
  for (const Value* output : outputs) {
    if (!output) continue;
    if (output->producer_) throw std::logic_error("a value was given a second producer");
    edit(*output).producer_ = &node;
  }
  link(node, successor);
  return node;
}

void Graph::connect(const Node& node, ValueList inputs, std::vector<Attribute> attributes) {
  Node& reader = edit(node);
  reader.attributes_ = std::move(attributes);
  reader.inputs_ = copy_list(model_, inputs);
  reader.use_slots_ = allocate<uint32_t>(model_, inputs.size()).data();
  for (uint32_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    auto& uses = unlocked(*inputs[i]).uses_;
    reader.use_slots_[i] = uses.size();
    uses.push_back({&node, i});
  }
}

void Graph::set_input(const Node& node, uint32_t index, const Value& value) {
  Node& reader = edit(node);
  drop_use(node, index);
  auto& uses = unlocked(value).uses_;
  reader.inputs_[index] = &value;
  reader.use_slots_[index] = uses.size();
  uses.push_back({&node, index});
}

void Graph::replace_output(const Value& value, const Value& replacement) {
  if (replacement.producer_) throw std::logic_error("a value was given a second producer");
  Node& producer = edit(*value.producer_);
  std::ranges::replace(producer.outputs_, &value, &replacement);
  edit(replacement).producer_ = &producer;
  edit(value).producer_ = nullptr;
}

void Graph::move(const Node& node, const Node* successor) {
  if (&node == successor) return;
  unlink(edit(node));
  link(edit(node), successor);
}

void Graph::adopt(const Node& node, const Node* successor) {
  Graph& former = model_.edit(node.graph());
  Node& adopted = former.edit(node);
  former.unlink(adopted);
  adopted.graph_ = this;
  link(adopted, successor);
  for (const Value* output : node.outputs()) {
    if (output) adopt(*output);
  }
}

void Graph::adopt(const Value& value) {
  Value& adopted = unlocked(value);
  adopted.graph_ = this;
  adopted.initializer_.reset();
  adopted.sparse_initializer_ = nullptr;
  adopted.declaration_ = nullptr;
  adopted.is_graph_input_ = false;
}

void Graph::remove(const Node& node) {
  Node& removed = edit(node);
  drop_uses(node);
  for (const Value* output : node.outputs_) {
    if (output) edit(*output).producer_ = nullptr;
  }
  unlink(removed);
  removed.is_removed_ = true;
}

void Graph::drop_uses(const Node& node) {
  for (size_t i = 0; i < node.inputs_.size(); ++i) drop_use(node, i);
  for (const Graph* subgraph : node.subgraphs()) {
    for (const Node& inner : subgraph->nodes()) drop_uses(inner);
    for (const Declaration& output : subgraph->outputs()) drop_nameless_use(*output.value);
  }
}

void Graph::drop_nameless_use(const Value& value) {
  auto& uses = unlocked(value).uses_;
  erase_use(value, std::ranges::find(uses, nullptr, &Use::node) - uses.begin());
  if (std::ranges::find(uses, nullptr, &Use::node) == uses.end()) unlocked(value).is_graph_output_ = false;
}

void Graph::erase_use(const Value& value, uint32_t slot) {
  auto& uses = unlocked(value).uses_;
  const Use moved = uses[slot] = uses.back();
  if (moved.node) moved.node->use_slots_[moved.index] = slot;
  uses.pop_back();
}

void Graph::drop_use(const Node& node, size_t index) {
  if (node.inputs_[index]) erase_use(*node.inputs_[index], node.use_slots_[index]);
}

void Graph::link(Node& node, const Node* successor) {
  node.next_ = successor ? &edit(*successor) : nullptr;
  node.previous_ = successor ? successor->previous_ : last_;
  if (successor) {
    node.position_ = successor->position_;
  } else {
    node.position_ = last_ ? last_->position_ + 1 : 0;
  }
  (node.previous_ ? node.previous_->next_ : first_) = &node;
  (node.next_ ? node.next_->previous_ : last_) = &node;
}

void Graph::unlink(Node& node) {
  (node.previous_ ? node.previous_->next_ : first_) = node.next_;
  (node.next_ ? node.next_->previous_ : last_) = node.previous_;
}

}  // namespace onnx_rewrite
