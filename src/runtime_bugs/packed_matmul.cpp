// Versions: 1.32.
// Seen: once it has inlined the functions, the optimizer turns a MatMul or a Gemm of a dequantized weight
// into MatMulNBits, which rounds the other operand to 8 bits. It does so only if nothing else reads the
// weight, its scale or its dequantized form. Equal constants of up to 8 elements count as one. A MatMul that
// it has joined with the Add of a matrix is not packed.
//
// Done: layers that round in the input are left alone. Any other that would gets a Max of one input before
// its weight. Where none can go, the rewrite is declined. Equal weights and scales of such layers are not
// merged, which would slow them down, and a Max keeps them from an Add that they would newly be joined with.
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <vector>

#include "analysis/operators/attributes.h"
#include "analysis/quantization.h"
#include "analysis/walk.h"
#include "rewrite/apply/applier.h"
#include "runtime_bugs/barriers.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite::runtime_bugs {
namespace {

/// Of one whose data is not quantized.
bool is_weight_of_product(const Use& use) {
  return is_product(use.node) && use.index == 1 && !is_dequantize(use.node->input(0)->producer());
}

using Layers = std::vector<RoundingLayer>;

/// A small tensor may be copied, as by the inliner, and a large one keeps its bytes.
size_t identity_of_weight(const RoundingLayer& layer) {
  const TensorPtr& weight = layer.weight;
  if (!weight) return absl::HashOf(layer.weight_name);
  return weight->byte_size() <= kHashedBytes ? hash_of(*weight) : absl::HashOf(weight->bytes, weight->dims);
}

size_t identity_of_name(const RoundingLayer& layer) { return absl::HashOf(layer.weight_name); }

/// Takes out of both lists the layers of each identity that has not grown in number.
void drop_matches(Layers& before, Layers& after, size_t (*identity_of)(const RoundingLayer&)) {
  absl::flat_hash_map<size_t, std::pair<size_t, size_t>> counts;
  for (const RoundingLayer& layer : before) ++counts[identity_of(layer)].first;
  for (const RoundingLayer& layer : after) ++counts[identity_of(layer)].second;
  const auto is_matched = [&](const RoundingLayer& layer) {
    const auto [old_count, new_count] = counts.at(identity_of(layer));
    return new_count > 0 && new_count <= old_count;
  };
  std::erase_if(before, is_matched);
  std::erase_if(after, is_matched);
}

/// A weight keeps its name when it is folded, and its content when it is moved. Of those that underwent both,
/// only the number is known.
Layers newly_packed(Layers before, Layers after) {
  drop_matches(before, after, identity_of_name);
  drop_matches(before, after, identity_of_weight);
  std::erase_if(after, [](const RoundingLayer& layer) { return layer.has_quantized_data; });
  const auto untraceable = std::ranges::count_if(
      before, [](const RoundingLayer& layer) { return !layer.weight && layer.has_weight_in_function; });
  return std::ssize(after) <= untraceable ? Layers() : after;
}

/// Takes those out that do not round, since they have a joined Add.
Layers extract_joined(Layers& layers) {
  Layers joined;
  std::ranges::copy_if(layers, std::back_inserter(joined), &RoundingLayer::joined_add);
  std::erase_if(layers, std::mem_fn(&RoundingLayer::joined_add));
  return joined;
}

/// Of the layers that were packed before. Returns whether it changed the model.
bool keep_from_adds(const Layers& joined, const Layers& before, Model& model) {
  absl::flat_hash_set<std::string_view> packed;
  for (const RoundingLayer& layer : before) packed.insert(layer.weight_name);
  Barriers barriers(model, /*target=*/nullptr);
  Applier applier(model);
  bool changed = false;
  for (const RoundingLayer& layer : joined) {
    const Node& add = *layer.joined_add;
    if (!packed.contains(layer.weight_name) || add.is_removed()) continue;
    const size_t input = add.input(1) == layer.node->output(0) ? 1 : 0;
    if (const std::optional<Patch> patch = barriers.before(add, "Max", input)) {
      applier.apply(*patch);
      changed = true;
    }
  }
  return changed;
}

}  // namespace

PackedLayers::PackedLayers(const Model& input, const Profile* target)
    : target_(target), before_(find_rounding_layers(input, target != nullptr)) {
  extract_joined(before_);
}

bool PackedLayers::unpack(Model& model, std::vector<std::string>& warnings,
                          std::optional<Refusal>& fault) const {
  Layers after = find_rounding_layers(model, target_ != nullptr);
  const Layers joined = extract_joined(after);
  const bool kept_apart = !target_ && keep_from_adds(joined, before_, model);
  if (kept_apart) {  // One Add may have had two layers.
    after = find_rounding_layers(model, /*has_target=*/false);
    extract_joined(after);
  }
  Barriers barriers(model, target_);
  Applier applier(model);
  std::vector<std::string_view> barred;
  for (const RoundingLayer& layer : newly_packed(before_, after)) {
    const Node* node = layer.node;
    if (node->is_removed()) continue;
    if (const std::optional<Patch> patch = barriers.before(*node, "Max", 1)) {
      barred.push_back(node->label());
      applier.apply(*patch);
    } else {
      fault = decline("runtime-optimizer",
                      "ONNX Runtime's optimizer would round the data of the {} '{}' to 8 bits",
                      node->op().name, node->label());
    }
  }
  if (barred.empty()) return kept_apart;
  warnings.push_back(fmt::format(
      "a Max of one input went before the weight of '{}'{}. Without it, ONNX Runtime would be faster "
      "than on the input, but round the layer's data to 8 bits",
      barred.front(), barred.size() > 1 ? fmt::format(" and of {} more layers", barred.size() - 1) : ""));
  return true;
}

std::optional<Refusal> find_dropped_weight_barrier(const Patch& patch) {
  const Node& node = *patch.subject;
  const auto is_weight = [](const Use& use) { return is_product(use.node) && use.index == 1; };
  if (patch.redirects.empty() || !node.is("Max") || node.inputs().size() != 1 || !node.output(0))
    return std::nullopt;
  const Node* layer = producer_if(node.input(0), "MatMul");
  if (is_product(layer) && is_dequantize(layer->input(1)->producer()) && only_reader(*node.output(0), "Add"))
    return decline("runtime-optimizer",
                   "it may keep ONNX Runtime from making a slow Gemm of a quantized layer");
  if (std::ranges::none_of(node.output(0)->uses(), is_weight)) return std::nullopt;
  return decline("runtime-optimizer", "it may keep ONNX Runtime from rounding the data of a layer to 8 bits");
}

bool is_packable_operand(const Value& constant) {
  return std::ranges::any_of(constant.uses(), [](const Use& use) {
    return is_dequantize(use.node) && use.index < 2 && use.node->output(0) &&
           std::ranges::any_of(use.node->output(0)->uses(), is_weight_of_product);
  });
}

}  // namespace onnx_rewrite::runtime_bugs
