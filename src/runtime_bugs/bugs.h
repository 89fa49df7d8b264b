// The known bugs of ONNX Runtime. Each has a file in this folder, and each is met where it can be seen.
#pragma once

#include <set>

#include "rewrite/builder.h"
#include "rewrite/pass.h"
#include "runtime_bugs/rounding_layers.h"

namespace onnx_rewrite::runtime_bugs {

// Seen in one patch, and asked by `find_runtime_bug`.
std::optional<Refusal> find_fragile_branch(const Patch& patch, Context& context);
std::optional<Refusal> find_faulty_propagation(const Patch& patch, ShapeAnalysis& shapes);
std::optional<Refusal> find_summed_scan_slice(const Patch& patch, ShapeAnalysis& shapes);
std::optional<Refusal> find_dropped_weight_barrier(const Patch& patch);

// Seen in one node that would become int32 or float16. A patch narrows a whole region, which can go round
// that node.
std::optional<Refusal> find_batch_transpose_before_matmul(const Node& node, ShapeAnalysis& shapes);
std::optional<Refusal> find_layer_norm_after(const Node& node, Idioms& idioms);
std::optional<Refusal> find_range_over_sizes(const Node& node);
std::optional<Refusal> find_clip_after_relu(const Node& node, ShapeAnalysis& shapes);

// Seen in the finished graph, and counted by `GraphBugs`.
bool is_fused_integer_reciprocal(const Node& node, ShapeAnalysis& shapes);
bool starts_merged_qdq_pairs(const Node& node, ShapeAnalysis& shapes);
bool is_gathered_output_range(const Node& node, ShapeAnalysis& shapes);
bool feeds_misinferred_slice(const Node& call, ShapeAnalysis& shapes);

size_t count_decided_branches(const Model& model);
/// Returns whether it changed the model.
bool separate_qdq_pairs(Model& model, const Profile* target, bool in_branches_only);

/// Gives `copy`, a Q or DQ that will stand beside an Unsqueeze or a Squeeze, an equal form that the optimizer
/// gets right. False if there is none, so that a barrier has to go between the two.
bool withstand_propagation(const Node& node, NewNode& copy, Builder& builder, ShapeAnalysis& shapes);

/// Names the axes of `value` that the runtime would misjudge, if a Slice of opset 10 produces it.
void name_sliced_axes(const Value& value, StatedType& type, ShapeAnalysis& shapes);

/// States those axes outside functions. Returns whether it changed the model.
bool state_sliced_axes(Model& model);

/// Whether the optimizer would treat a layer otherwise if this constant got a further reader.
bool is_packable_operand(const Value& constant);

class PackedLayers {
 public:
  /// `input` is the model before the passes.
  PackedLayers(const Model& input, const Profile* target);

  /// Returns whether it changed the model. Sets `fault` if a layer has to stay that would newly be packed.
  bool unpack(Model& model, std::vector<std::string>& warnings, std::optional<Refusal>& fault) const;

 private:
  const Profile* target_;
  std::vector<RoundingLayer> before_;  // Their nodes may be gone.
};

class SkippedCasts {
 public:
  using Losses = std::multiset<std::pair<ElementType, ElementType>>;

  /// `input` is the model before the passes.
  SkippedCasts(Model& input, const PassOptions& options);

  /// Returns whether it changed the model. Sets `fault` if a new pair of Casts has to stay together.
  bool separate(Model& model, std::vector<std::string>& warnings, std::optional<Refusal>& fault) const;

 private:
  AssumedRanges declared_;
  const Profile* target_;
  Losses losses_before_;
  size_t inseparable_before_ = 0;
  bool was_miscomputed_ = false;
};

}  // namespace onnx_rewrite::runtime_bugs
