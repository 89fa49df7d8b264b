#include "ir/node.h"

#include <algorithm>
#include <atomic>

namespace onnx_rewrite {
namespace {

uint64_t next_value_id() {
  static std::atomic<uint64_t> count = 0;
  return count++;
}

}  // namespace

Value::Value(const Graph& graph, std::string_view name, std::pmr::memory_resource* memory)
    : id_(next_value_id()), name_(name), graph_(&graph), uses_(memory) {}

bool Node::is_one_of(std::initializer_list<std::string_view> standard_ops) const {
  return is_standard() && std::ranges::find(standard_ops, op_->name) != standard_ops.end();
}

std::string_view Node::label() const {
  if (!name_.empty()) return name_;
  for (const Value* value : outputs_) {
    if (value) return value->name();
  }
  return op_->name;
}

const Attribute* Node::attribute(std::string_view attribute_name) const {
  const auto found = std::ranges::find(attributes_, attribute_name, &Attribute::name);
  return found == attributes_.end() ? nullptr : &*found;
}

std::vector<const Graph*> Node::subgraphs() const {
  std::vector<const Graph*> graphs;
  for (const Attribute& attribute : attributes_) {
    if (const auto* one = attribute.as<const Graph*>()) graphs.push_back(*one);
    if (const auto* many = attribute.as<std::vector<const Graph*>>()) {
      graphs.insert(graphs.end(), many->begin(), many->end());
    }
  }
  return graphs;
}

}  // namespace onnx_rewrite
