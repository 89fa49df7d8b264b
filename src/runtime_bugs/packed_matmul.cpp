// Versions: 1.32.
// Seen: once it has inlined the functions, the optimizer turns a MatMul or a Gemm of a dequantized weight
// into MatMulNBits, which rounds the other operand to 8 bits. It does so only if nothing else reads the
// weight, its scale or its dequantized form. Equal constants of up to 8 elements count as one.
//
// Done: layers that round in the input are left alone. Any other that would gets a Max of one input before
// its weight. Where none can go, the rewrite is declined. Equal weights and scales of such layers are not
// merged, which would slow them down.
#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include <algorithm>
#include <map>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/operators/attributes.h"
#include "analysis/quantization.h"
#include "analysis/walk.h"
#include "rewrite/apply/applier.h"
#include "runtime_bugs/barriers.h"
#include "runtime_bugs/bugs.h"
#include "runtime_bugs/no_ops.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

bool is_product(const Node* node) {
  return node && node->is_one_of({"MatMul", "Gemm"}) && node->input(0) && node->input(1);
}

/// Of one whose data is not quantized.
bool is_weight_of_product(const Use& use) {
  return is_product(use.node) && use.index == 1 && !is_dequantize(use.node->input(0)->producer());
}

struct RoundingLayer {
  const Node* node;
  TensorPtr weight;
  bool has_quantized_data;
};

/// It outlives the name. A small tensor may be copied, as by the inliner, and a large one keeps its bytes.
size_t identity_of(const Tensor& weight) {
  return weight.byte_size() <= kHashedBytes ? hash_of(weight) : absl::HashOf(weight.bytes, weight.dims);
}

/// Reads the model as the optimizer has it: with functions inlined, and without no-ops.
class LayerSearch {
 public:
  explicit LayerSearch(const Model& model) : shapes_(model) {
    const auto is_dequantizer = [](const Node& node) { return is_dequantize(&node); };
    if (count_nodes_if(model, is_dequantizer) > 0) count_reads(model.graph(), main_);
  }

  std::vector<RoundingLayer> run() {
    std::vector<RoundingLayer> layers;
    for (const auto& [node, call] : products_) {
      if (const std::optional<RoundingLayer> layer = examine(*node, *call)) layers.push_back(*layer);
    }
    return layers;
  }

 private:
  /// One call of a function, or the main graph.
  struct Call {
    const Node* node = nullptr;
    Call* caller = nullptr;
    int depth = 0;
    std::map<const Node*, Call> callees;
  };

  struct Inlined {
    const Value* value;
    Call* call;

    const Node* producer() const { return value ? value->producer() : nullptr; }
  };

  /// Null past the limits, which stop a function that calls itself.
  Call* callee(const Node& node, Call& call) {
    constexpr int kDeepest = 64;
    constexpr size_t kMostCalls = 1 << 18;
    if (!node.op().function) return nullptr;
    if (!call.callees.contains(&node) && (call.depth >= kDeepest || ++calls_ > kMostCalls)) return nullptr;
    return &call.callees.try_emplace(&node, Call{&node, &call, call.depth + 1}).first->second;
  }

  Inlined resolve(const Value* value, Call* call) {
    while (value) {
      const Node* producer = value->producer();
      if (value->is_graph_input() && !value->graph().owner() && call->node) {
        value = call->node->input(input_index(*value));
        call = call->caller;
      } else if (Call* inner = producer ? callee(*producer, *call) : nullptr) {
        const auto& outputs = producer->op().function->body->outputs();
        value = output_index(*value) < outputs.size() ? outputs[output_index(*value)].value : nullptr;
        call = inner;
      } else if (const Value* operand = producer ? operand_if_removed(*producer, shapes_) : nullptr) {
        value = operand;
      } else {
        break;
      }
    }
    return {value, call};
  }

  int& reads_of(const Inlined& inlined) {
    constexpr int64_t kMostMerged = 8;
    const TensorPtr constant = constant_of(inlined.value);
    const bool is_merged = constant && constant->element_count() <= kMostMerged;
    return reads_[is_merged ? absl::HashOf(hash_of(*constant), inlined.value->graph().owner())
                            : absl::HashOf(inlined.value, inlined.call)];
  }

  void count_reads(const Graph& body, Call& call) {
    for_each_graph(body, [&](const Graph& graph) {
      for (const Declaration& output : graph.outputs()) {
        if (graph.is_main() || graph.owner()) ++reads_of(resolve(output.value, &call));
      }
    });
    for_each_node(body, [&](const Node& node) {
      if (Call* inner = callee(node, call)) {
        count_reads(*node.op().function->body, *inner);
      } else if (!operand_if_removed(node, shapes_)) {
        for (const Value* input : node.inputs()) ++reads_of(resolve(input, &call));
        if (is_product(&node)) products_.emplace_back(&node, &call);
      }
    });
  }

  std::optional<RoundingLayer> examine(const Node& node, Call& call) {
    Inlined operand = resolve(node.input(1), &call);
    bool is_alone = reads_of(operand) == 1;
    bool is_transposed = node.attribute_or<int64_t>("transB", 0) == 1;
    for (; producer_if(operand.value, "Transpose"); is_transposed = !is_transposed) {
      operand = resolve(operand.producer()->input(0), operand.call);
      is_alone = is_alone && reads_of(operand) == 1;
    }
    if (!is_dequantize(operand.producer())) return std::nullopt;
    const Inlined stored = resolve(operand.producer()->input(0), operand.call);
    const Inlined scale = resolve(operand.producer()->input(1), operand.call);
    const TensorPtr weight = constant_of(stored.value);
    if (!weight || weight->dims.size() != 2 || !is_integer(weight->type) || bit_width(weight->type) > 8)
      return std::nullopt;
    const bool is_plain =
        node.is("MatMul") || (!is_transposed && node.attribute_or<int64_t>("transA", 0) == 0 &&
                              node.attribute_or<float>("alpha", 1) == 1.0F);
    const bool is_packed =
        is_plain && is_alone && constant_of(scale.value) && reads_of(stored) == 1 && reads_of(scale) == 1;
    const bool has_quantized_data = is_dequantize(resolve(node.input(0), &call).producer());
    if (!is_packed && !has_quantized_data) return std::nullopt;
    return RoundingLayer{&node, weight, has_quantized_data};
  }

  ShapeAnalysis shapes_;
  Call main_;
  size_t calls_ = 0;
  absl::flat_hash_map<size_t, int> reads_;
  std::vector<std::pair<const Node*, Call*>> products_;
};

}  // namespace

PackedLayers::PackedLayers(const Model& input, const Profile* target) : target_(target) {
  for (const RoundingLayer& layer : LayerSearch(input).run())
    weights_before_[identity_of(*layer.weight)].push_back(layer.weight);
}

bool PackedLayers::unpack(Model& model, std::optional<Refusal>& fault) const {
  const std::vector<RoundingLayer> layers = LayerSearch(model).run();
  absl::flat_hash_map<size_t, int64_t> added;  // Layers with that weight.
  for (const RoundingLayer& layer : layers) ++added[identity_of(*layer.weight)];
  for (const auto& [identity, weights] : weights_before_) added[identity] -= std::ssize(weights);
  Barriers barriers(model, target_);
  Applier applier(model);
  bool changed = false;
  for (const auto& [node, weight, has_quantized_data] : layers) {
    if (has_quantized_data || node->is_removed() || added[identity_of(*weight)] <= 0) continue;
    if (const std::optional<Patch> patch = barriers.before(*node, "Max", 1)) {
      applier.apply(*patch);
      changed = true;
    } else {
      fault = decline("runtime-optimizer",
                      "ONNX Runtime's optimizer would round the data of the {} '{}' to 8 bits",
                      node->op().name, node->label());
    }
  }
  return changed;
}

std::optional<Refusal> find_dropped_weight_barrier(const Patch& patch) {
  const Node& node = *patch.subject;
  if (patch.redirects.empty() || !node.is("Max") || node.inputs().size() != 1 || !node.output(0) ||
      std::ranges::none_of(node.output(0)->uses(), is_weight_of_product))
    return std::nullopt;
  return decline("runtime-optimizer", "it may keep ONNX Runtime from rounding the data of a layer to 8 bits");
}

bool is_packable_operand(const Value& constant) {
  return std::ranges::any_of(constant.uses(), [](const Use& use) {
    return is_dequantize(use.node) && use.index < 2 && use.node->output(0) &&
           std::ranges::any_of(use.node->output(0)->uses(), is_weight_of_product);
  });
}

}  // namespace onnx_rewrite::runtime_bugs
