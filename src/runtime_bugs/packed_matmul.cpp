// Versions: 1.32.
// Seen: the optimizer turns a MatMul or a Gemm of a dequantized weight into MatMulNBits, which rounds the
// other operand to 8 bits. It does so only if nothing else reads the weight, its scale or its dequantized
// form. Equal constants of up to 8 elements count as one. Done: -O neither starts nor ends such sharing, so
// the layer stays as exact, or as fast, as it was.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/constants/equal_tensors.h"
#include "analysis/quantization.h"
#include "analysis/walk.h"
#include "rewrite/apply/applier.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

/// The DequantizeLinear of the node's weight, if the other operand is not quantized.
const Node* packable_weight(const Node& node) {
  if (!node.is_one_of({"MatMul", "Gemm"}) || !node.input(0) || !node.input(1)) return nullptr;
  const Node* source = node.input(1)->producer();
  if (!is_dequantize(source) || is_dequantize(node.input(0)->producer())) return nullptr;
  const TensorPtr weight = constant_of(source->input(0));
  const bool is_packable = weight && weight->dims.size() == 2 && is_integer(weight->type) &&
                           bit_width(weight->type) <= 8 && constant_of(source->input(1));
  return is_packable ? source : nullptr;
}

/// For each small constant of the graph that has equals, all of them.
absl::flat_hash_map<const Value*, std::vector<const Value*>> equal_small_constants(const Graph& graph) {
  constexpr int64_t kMostMerged = 8;
  std::vector<const Value*> values;
  std::vector<TensorPtr> tensors;
  const auto note = [&](const Value* value) {
    TensorPtr tensor = value && !value->is_removed() ? constant_of(value) : nullptr;
    if (!tensor || tensor->element_count() > kMostMerged) return;
    values.push_back(value);
    tensors.push_back(std::move(tensor));
  };
  std::ranges::for_each(graph.initializers(), note);
  for (const Node& node : graph.nodes()) note(node.is("Constant") ? node.output(0) : nullptr);
  absl::flat_hash_map<const Value*, std::vector<const Value*>> equals;
  for (const std::vector<size_t>& group : group_equal_tensors(tensors)) {
    // Only a few readers more or less can matter, and a list for each member of a large group is quadratic.
    constexpr size_t kMostListed = 16;
    for (const size_t member : group) {
      for (size_t i = 0; i < std::min(group.size(), kMostListed); ++i)
        equals[values[member]].push_back(values[group[i]]);
    }
  }
  return equals;
}

/// The layers of one graph that would be packed but for further readers of their operands.
class SharedLayers {
 public:
  struct Layer {
    const Node* node;
    const Node* dequantizer;
    std::vector<const Value*> operands;  ///< With their equals.
  };

  explicit SharedLayers(const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (const Node* source = packable_weight(node))
        layers_.push_back({&node, source, {source->output(0), source->input(0), source->input(1)}});
    }
    if (layers_.empty()) return;
    auto equals = equal_small_constants(graph);
    for (size_t i = 0; i < layers_.size(); ++i) {
      Layer& layer = layers_[i];
      for (const Value* constant : layer.dequantizer->inputs().first(2))
        layer.operands.insert(layer.operands.end(), equals[constant].begin(), equals[constant].end());
      for (const Value* operand : layer.operands) by_operand_[operand].push_back(i);
    }
  }

  /// A layer whose operands have no other reader once the patch is applied, and have one now.
  const Node* exposed_by(const Patch& patch) const {
    constexpr size_t kPlenty = 256;
    if (layers_.empty()) return nullptr;
    const std::vector<const Node*> gone = nodes_gone_with(patch, kPlenty);
    for (const Node* node : gone) {
      for (const Value* input : node->inputs()) {
        const auto found = by_operand_.find(input);
        if (found == by_operand_.end()) continue;
        for (const size_t index : found->second) {
          if (is_left_alone(layers_[index], patch, gone)) return layers_[index].node;
        }
      }
    }
    return nullptr;
  }

 private:
  static bool is_left_alone(const Layer& layer, const Patch& patch, std::span<const Node* const> gone) {
    const auto goes = [&](const Node* node) { return std::ranges::count(gone, node) > 0; };
    if (layer.node->is_removed() || goes(layer.node) || goes(layer.dequantizer)) return false;
    const auto stays = [&](const Use& use) {
      return use.node != layer.node && use.node != layer.dequantizer && !goes(use.node);
    };
    return std::ranges::none_of(layer.operands, [&](const Value* operand) {
      const auto reads_it = [&](const NewNode& node) {
        return std::ranges::count(node.inputs, operand, &Operand::existing) > 0;
      };
      return std::ranges::any_of(operand->uses(), stays) || std::ranges::any_of(patch.nodes, reads_it) ||
             std::ranges::count(patch.redirects, operand, &Redirect::to) > 0;
    });
  }

  std::vector<Layer> layers_;
  absl::flat_hash_map<const Value*, std::vector<size_t>> by_operand_;
};

}  // namespace

std::optional<Refusal> find_packed_matmul(const Patch& patch, Context& context) {
  const Graph& graph = patch.subject->graph();
  auto& by_graph = context.memory<std::map<const Graph*, SharedLayers>>();
  const Node* layer = by_graph.try_emplace(&graph, graph).first->second.exposed_by(patch);
  if (!layer) return std::nullopt;
  return decline("runtime-optimizer",
                 "ONNX Runtime's optimizer would then round the data of the {} '{}' to 8 bits",
                 layer->op().name, layer->label());
}

bool is_packable_operand(const Value& constant) {
  return std::ranges::any_of(constant.uses(), [](const Use& use) {
    const auto packs_it = [&](const Use& next) {
      return next.node && packable_weight(*next.node) == use.node;
    };
    return is_dequantize(use.node) && use.index < 2 && use.node->output(0) &&
           std::ranges::any_of(use.node->output(0)->uses(), packs_it);
  });
}

}  // namespace onnx_rewrite::runtime_bugs
