#include "tests/cpp/integrity.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <stdexcept>

namespace onnx_rewrite {
namespace {

void expect(bool holds, const Value& value, std::string_view fault) {
  if (!holds) throw std::logic_error(fmt::format("the value '{}' {}", value.name(), fault));
}

class IntegrityCheck {
 public:
  void check(const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      if (!value.producer()) visible_.insert(&value);
    });
    for (const Node& node : graph.nodes()) check(node);
    for (const Declaration& output : graph.outputs()) {
      expect(visible_.contains(output.value), *output.value, "is an output but is not defined");
    }
    for_each_value(graph, [&](const Value& value) {
      check_uses(value);
      visible_.erase(&value);
    });
  }

 private:
  void check(const Node& node) {
    for (const Value* input : node.inputs()) {
      if (!input) continue;
      expect(visible_.contains(input), *input, "is read before it is defined");
      ++reads_[input];
    }
    for (const Graph* subgraph : node.subgraphs()) check(*subgraph);
    for (const Value* output : node.outputs()) {
      if (!output) continue;
      expect(output->producer() == &node && !output->is_removed(), *output, "has lost its producer");
      visible_.insert(output);
    }
  }

  void check_uses(const Value& value) {
    size_t listed = 0;
    for (const Use& use : value.uses()) {
      if (!use.node) continue;
      expect(!use.node->is_removed() && use.node->input(use.index) == &value, value, "lists a stale use");
      ++listed;
    }
    expect(listed == reads_[&value], value, "has a use that it does not list");
  }

  absl::flat_hash_set<const Value*> visible_;
  absl::flat_hash_map<const Value*, size_t> reads_;
};

}  // namespace

void assert_integrity(const Model& model) {
  IntegrityCheck().check(model.graph());
  for (const Function& function : model.functions()) IntegrityCheck().check(*function.body);
}

}  // namespace onnx_rewrite
