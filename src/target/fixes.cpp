#include "target/fixes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "analysis/constants.h"
#include "analysis/kernel_shape.h"
#include "analysis/quantization.h"

namespace onnx_rewrite {
namespace {

/// One `--dim` for each dynamic dimension if all have names, or else the whole shape.
std::vector<std::string> pins_for(const Declaration& input) {
  if (!input.type->shape) return {fmt::format("--input-shape {}:DIMS", input.value->name())};
  std::vector<std::string> by_name;
  std::vector<std::string> sizes;
  bool are_all_named = true;
  for (const StatedDim& dim : *input.type->shape) {
    sizes.push_back(dim.size ? std::to_string(*dim.size) : "N");
    if (dim.size) continue;
    are_all_named = are_all_named && is_symbol_name(dim.symbol);
    by_name.push_back(fmt::format("--dim {}=N", dim.symbol));
  }
  if (are_all_named) return by_name;
  return {fmt::format("--input-shape {}:{}", input.value->name(), fmt::join(sizes, ","))};
}

std::string pins_for(const Model& model) {
  constexpr size_t kMostListed = 6;
  std::vector<std::string> flags;
  for (const Declaration& input : model.graph().inputs()) {
    if (input.value->is_removed() || !input.type || constant_of(input.value)) continue;
    for (std::string& flag : pins_for(input)) {
      if (std::ranges::count(flags, flag) > 0) continue;
      if (flags.size() == kMostListed) return fmt::format("{} ...", fmt::join(flags, " "));
      flags.push_back(std::move(flag));
    }
  }
  return fmt::format("{}", fmt::join(flags, " "));
}

}  // namespace

Fixes::Fixes(const Model& model, const Profile& profile, ShapeAnalysis& shapes,
             std::span<const Pass* const> passes_run)
    : profile_(profile), shapes_(shapes), passes_run_(passes_run), pins_(pins_for(model)) {}

std::string Fixes::unless_run(std::string_view pass, std::string flags) const {
  return std::ranges::count(passes_run_, pass, &Pass::name) > 0 ? "" : std::move(flags);
}

std::string Fixes::for_quantization(const Node& node) const {
  const ElementType storage = storage_type(node, shapes_);
  if (storage == ElementType::kUndefined) return "";
  if (is_dequantize(&node) && constant_of(node.input(0)))
    return unless_run("dequantize-weights", "--dequantize-weights");
  return unless_run("remove-qdq", fmt::format("--qdq-types {}", type_name(storage)));
}

std::string Fixes::for_operator(const Node& node) const {
  if (is_quantize(&node) || is_dequantize(&node)) return for_quantization(node);
  if (node.is("Sum") && supports(profile_, "Add")) return unless_run("sum-to-add", "--sum-to-add");
  if (node.is("Split") && supports(profile_, "Slice"))
    return unless_run("split-to-slice", "--split-to-slice");
  const Node* producer = node.input(0) ? node.input(0)->producer() : nullptr;
  if (node.is("BatchNormalization") && producer && producer->is("Conv"))
    return unless_run("fold-batchnorm", "-O");
  return "";
}

std::string Fixes::for_type(const Node& node, ElementType type, const TypeSet& allowed) const {
  if (is_quantize(&node) || is_dequantize(&node)) return for_quantization(node);
  if (type != ElementType::kInt64 || !allowed.contains(ElementType::kInt32)) return "";
  const Value* data = node.input(0);
  const bool reads_wide_input =
      data && data->is_graph_input() && data->graph().is_main() && shapes_.element_type(*data) == type;
  // What reads an input stays behind, unless the pass knows its range and may change the interface.
  if (!reads_wide_input) return unless_run("narrow-int64", "--narrow-int64");
  return fmt::format("--narrow-io --assume-range {}:MIN,MAX", data->name());
}

std::string Fixes::for_missing_attributes(const Node& node, std::span<const std::string> one_of) const {
  if (!lacks_kernel_shape(node) || std::ranges::count(one_of, "kernel_shape") == 0) return "";
  if (!kernel_of_weight(node, shapes_)) return pins_;
  const std::string stating = unless_run("state-kernel-shape", "--state-kernel-shape");
  // The check sees calls inlined, so it may know a shape that the pass did not.
  return stating.empty() ? unless_run("inline-functions", "--inline-functions") : stating;
}

std::string Fixes::for_computed(const Value& value) const {
  const auto& contents = shapes_.of(value).contents;
  const std::string folding = contents && numbers_of(*contents) ? for_constant() : "";
  return folding.empty() ? pins_ : folding;
}

std::string Fixes::for_outputs(const Node& node, int64_t most) {
  return node.is("Split") && most >= 2 ? fmt::format("--max-outputs {}", most) : "";
}

std::string Fixes::for_inputs(const Node& node, int64_t most) {
  const bool can_regroup = node.is_one_of({"Concat", "Max", "Min", "Sum"});
  return can_regroup && most >= 2 ? fmt::format("--max-inputs {}", most) : "";
}

}  // namespace onnx_rewrite
