#include "job/replay/neighbourhoods.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/operators/attributes.h"
#include "ir/value_map.h"

namespace onnx_rewrite {
namespace {

/// Patterns look at lists and at single numbers, but not into weights.
size_t hash_of_constant(const Tensor& constant) {
  const bool is_read = is_integer(constant.type) ? constant.dims.size() < 2 : constant.element_count() == 1;
  return is_read ? hash_of(constant) : 1;
}

size_t hash_of_value(const Value& value, ShapeAnalysis& shapes) {
  const Facts& facts = shapes.of(value);
  const TensorPtr constant = constant_of(&value);
  size_t hash = absl::HashOf(facts.type, value.uses().size(), value.is_graph_output(),
                             constant ? hash_of_constant(*constant) : 0);
  if (!facts.shape) return hash;
  for (const Dim& dim : *facts.shape) hash = absl::HashOf(hash, dim.number());
  return hash;
}

}  // namespace

std::vector<size_t> hash_neighbourhoods(const Graph& graph, ShapeAnalysis& shapes) {
  struct Result {
    size_t producer;
    size_t index;
  };
  ValueMap<Result> results;
  std::vector<size_t> hashes;
  std::vector<std::pair<size_t, size_t>> edges;  // Reader and producer, by the order of the readers.
  for (const Node& node : graph.nodes()) {
    size_t hash = absl::HashOf(&node.op(), hash_of_attributes(node), node.subgraphs());
    for (const Value* input : node.inputs()) {
      if (const Result* result = input ? results.find(*input) : nullptr) {
        edges.emplace_back(hashes.size(), result->producer);
        hash = absl::HashOf(hash, result->index);
      } else {
        hash = absl::HashOf(hash, input ? hash_of_value(*input, shapes) : 0);
      }
    }
    for (size_t index = 0; index < node.outputs().size(); ++index) {
      const Value* output = node.output(index);
      hash = absl::HashOf(hash, output ? hash_of_value(*output, shapes) : 0);
      if (output) results.assign(*output, {hashes.size(), index});
    }
    hashes.push_back(hash);
  }
  for (int step = 0; step < kNeighbourhoodDepth; ++step) {
    // Backwards, so that each step reaches one node further.
    for (const auto& [reader, producer] : std::views::reverse(edges))
      hashes[reader] = absl::HashOf(hashes[reader], hashes[producer]);
  }
  return hashes;
}

}  // namespace onnx_rewrite
