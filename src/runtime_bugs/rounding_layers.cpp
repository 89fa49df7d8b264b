#include "runtime_bugs/rounding_layers.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/operators/attributes.h"
#include "analysis/operators/kinds.h"
#include "analysis/quantization.h"
#include "analysis/walk.h"
#include "rewrite/report.h"
#include "runtime_bugs/no_ops.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

/// The optimizer folds only what it has a kernel for. These are the ones that exporters put before a weight.
bool prepares_weights(const Node& node) {
  const bool moves = node.is_one_of({"Concat", "Expand", "Gather", "Slice", "Split", "Tile", "Transpose"});
  const bool computes = node.is_one_of({"Abs", "Add", "Div", "Exp", "Max", "Min", "Mul", "Neg", "Pow", "Sqrt",
                                        "Sub", "Where"}) ||
                        node.is_one_of({"Reciprocal", "ReduceMax", "ReduceMin"});
  const bool converts = node.is_one_of({"BitShift", "BitwiseAnd", "Cast", "Clip", "QuantizeLinear", "Round"});
  return only_reshapes(node) || moves || computes || converts ||
         node.is_one_of({"Constant", "ConstantOfShape", "Shape"});
}

/// In a function, less is known.
bool may_be_narrow_matrix(const Facts& weight) {
  return (!weight.shape || weight.shape->size() == 2) &&
         (weight.type == ElementType::kUndefined || (is_integer(weight.type) && bit_width(weight.type) <= 8));
}

/// Reads the model as the optimizer has it: with functions inlined, constants folded, and without no-ops.
class LayerSearch {
 public:
  LayerSearch(const Model& model, bool has_target) : shapes_(model), has_target_(has_target) {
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

  bool is_constant(const Inlined& inlined) const {
    return constant_of(inlined.value) || folded_.contains({inlined.producer(), inlined.call});
  }

  bool is_folded(const Node& node, Call& call) {
    if (node.is("Shape") && node.input(0) && known_numbers(shapes_.of(*node.input(0)).shape)) return true;
    const auto is_given = [&](const Value* input) { return !input || is_constant(resolve(input, &call)); };
    if (node.is("CastLike")) {
      return is_given(node.input(0)) && node.input(0) && is_floating(shapes_.element_type(*node.input(0)));
    }
    return prepares_weights(node) && std::ranges::all_of(node.inputs(), is_given);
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
      } else if (is_folded(node, call)) {
        folded_.emplace(&node, &call);
      } else if (!operand_if_removed(node, shapes_)) {
        for (const Value* input : node.inputs()) ++reads_of(resolve(input, &call));
        if (is_product(&node)) products_.emplace_back(&node, &call);
      }
    });
  }

  /// An operand of a product, behind the Transposes that a Gemm takes in.
  struct Factor {
    Inlined source;
    bool is_transposed;
    bool is_alone;  ///< Nothing else reads it on the way.
  };

  Factor factor_of(const Node& product, size_t index, Call& call) {
    Factor factor{resolve(product.input(index), &call),
                  product.attribute_or<int64_t>(index == 0 ? "transA" : "transB", 0) == 1};
    factor.is_alone = reads_of(factor.source) == 1;
    while (producer_if(factor.source.value, "Transpose")) {
      factor.source = resolve(factor.source.producer()->input(0), factor.source.call);
      factor.is_transposed = !factor.is_transposed;
      factor.is_alone = factor.is_alone && reads_of(factor.source) == 1;
    }
    return factor;
  }

  /// The runtime packs a layer with 16-bit data too. A target needs that Q/DQ unit whole, though.
  bool is_quantized_data(const Inlined& data) {
    const Node* source = data.producer();
    return is_dequantize(source) && (has_target_ || bit_width(shapes_.element_type(*source->input(0))) != 16);
  }

  /// The Add of a matrix that the optimizer joins with the MatMul. Such a Gemm is not packed. Else null.
  const Node* joined_add(const Node& product) {
    const Node* add = product.is("MatMul") ? sole_reader(product, shapes_) : nullptr;
    const auto is_matrix = [&](const Value* value) { return value && shapes_.rank(*value) == 2; };
    const bool is_joined = add && add->is("Add") && &add->graph() == &product.graph() &&
                           is_matrix(product.input(0)) && std::ranges::all_of(add->inputs(), is_matrix);
    return is_joined ? add : nullptr;
  }

  std::optional<RoundingLayer> examine(const Node& node, Call& call) {
    const auto [source, is_transposed, is_alone] = factor_of(node, 1, call);
    if (!is_dequantize(source.producer())) return std::nullopt;
    const Inlined stored = resolve(source.producer()->input(0), source.call);
    const Inlined scale = resolve(source.producer()->input(1), source.call);
    const Inlined zero_point = resolve(source.producer()->input(2), source.call);
    if (!is_constant(stored) || !may_be_narrow_matrix(shapes_.of(*stored.value))) return std::nullopt;
    const bool is_plain = node.is("MatMul") || (!is_transposed && !factor_of(node, 0, call).is_transposed &&
                                                node.attribute_or<float>("alpha", 1) == 1.0F);
    const bool is_packed = is_plain && is_alone && is_constant(scale) &&
                           (!zero_point.value || is_constant(zero_point)) && reads_of(stored) == 1 &&
                           reads_of(scale) == 1;
    const bool has_quantized_data = is_quantized_data(resolve(node.input(0), &call));
    if (!is_packed && !has_quantized_data) return std::nullopt;
    return RoundingLayer{&node,
                         fmt::format("{}\n{}", graph_path(stored.value->graph()), stored.value->name()),
                         constant_of(stored.value),
                         stored.value->graph().function() != nullptr,
                         has_quantized_data,
                         has_quantized_data ? nullptr : joined_add(node)};
  }

  ShapeAnalysis shapes_;
  bool has_target_;
  Call main_;
  size_t calls_ = 0;
  absl::flat_hash_map<size_t, int> reads_;
  absl::flat_hash_set<std::pair<const Node*, const Call*>> folded_;
  std::vector<std::pair<const Node*, Call*>> products_;
};

}  // namespace

std::vector<RoundingLayer> find_rounding_layers(const Model& model, bool has_target) {
  return LayerSearch(model, has_target).run();
}

}  // namespace onnx_rewrite::runtime_bugs
