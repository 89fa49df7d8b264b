// QuantizeLinear and DequantizeLinear on data of rank 1 to 3 run at rank 4.
//
//        y = DequantizeLinear(QuantizeLinear(x))
//   =>   y = Squeeze(DequantizeLinear(QuantizeLinear(Unsqueeze(x))))
//
// A QuantizeLinear takes the DequantizeLinear nodes of its graph along, so that it still feeds them directly.
// One in a subgraph follows later, and reads past the Squeeze.
#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/operators/axes.h"
#include "analysis/quantization.h"
#include "analysis/shapes/symbol_names.h"
#include "ops/builders.h"
#include "rewrite/builder.h"
#include "rewrite/pass.h"
#include "rewrite/refusals.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite {
namespace {

constexpr int64_t kWrappedRank = 4;

bool takes_axis(const Node& node) { return !node.op().is_standard() || node.graph().opset() >= 13; }

/// Why the node's scales would not meet the same elements at another rank.
std::optional<Refusal> find_layout_obstacle(const Node& node, int64_t rank, ShapeAnalysis& shapes) {
  const std::optional<ScaleLayout> layout = scale_layout(node);
  if (!layout) return depends_on_caller("axis or block size");
  if (layout->block_size != 0)
    return decline("blocked", "it works in blocks of {}, whose scales have the data's rank",
                   layout->block_size);
  const bool has_axis = takes_axis(node) && layout->axis >= -rank && layout->axis < rank;
  if (has_axis || is_per_tensor(node, shapes) != false) return std::nullopt;
  return decline("malformed", "it has several scales, and no axis of its data for them");
}

/// Why no Squeeze or Unsqueeze can carry the node's quantized side.
std::optional<Refusal> find_storage_obstacle(const Node& node, ShapeAnalysis& shapes) {
  const ElementType type = storage_type(node, shapes);
  if (type == ElementType::kUndefined) return decline("unknown-type", "its quantized type is not known");
  if (is_integer(type) && bit_width(type) >= 8) return std::nullopt;
  return decline("no-kernel", "it needs {} of {}, for which ONNX Runtime has no kernel",
                 is_quantize(&node) ? "a Squeeze" : "an Unsqueeze", type_name(type));
}

/// The DequantizeLinear nodes that can be wrapped together with a QuantizeLinear, in the graph's order.
std::vector<const Node*> partners_of(const Node& quantize, int64_t rank, ShapeAnalysis& shapes) {
  std::vector<const Node*> partners;
  for (const auto& [reader, index] : quantize.output(0)->uses()) {
    if (index == 0 && is_dequantize(reader) && &reader->graph() == &quantize.graph() &&
        !find_layout_obstacle(*reader, rank, shapes)) {
      partners.push_back(reader);
    }
  }
  std::ranges::stable_sort(partners, {}, &Node::position);
  return partners;
}

/// A name that several inputs use may stand for several sizes, so only their own wraps repeat it.
std::string name_of(const Dim& dim, const Value& data) {
  const Atom* atom = dim.as_atom();
  if (!atom || atom->kind != Atom::Kind::kSymbol) return {};
  const bool is_model_input = data.is_graph_input() && data.graph().is_main();
  return is_model_input || !is_shared_by_inputs(data.graph().model(), atom->name) ? atom->name : "";
}

class RankWrapper {
 public:
  RankWrapper(const Node& subject, const Shape& shape, ShapeAnalysis& shapes)
      : builder_(subject), shapes_(shapes), rank_(std::ssize(shape)), new_axes_(kWrappedRank - rank_) {
    std::iota(new_axes_.begin(), new_axes_.end(), 0);
    dims_.assign(new_axes_.size(), {.size = 1});
    for (const Dim& dim : shape) dims_.push_back({dim.number(), name_of(dim, *subject.input(0))});
  }

  Outcome wrap_quantize(const Node& node) {
    const std::vector<const Node*> partners = partners_of(node, rank_, shapes_);
    const bool has_other_readers = node.output(0)->uses().size() > partners.size();
    if (has_other_readers) {
      if (auto obstacle = find_storage_obstacle(node, shapes_)) return *obstacle;
    }
    std::optional<Operand> data = find_wide_form(*node.input(0));
    if (!data) data = unsqueeze(*node.input(0), quantizer_input_type(node, shapes_));
    const Operand quantized = add_wide_copy(node, *data);
    if (has_other_readers) restore_output(node, quantized);
    for (const Node* partner : partners) restore_output(*partner, add_wide_copy(*partner, quantized));
    return finish(partners.empty() ? "" : fmt::format(", with {} DequantizeLinear", partners.size()));
  }

  Outcome wrap_dequantize(const Node& node) {
    std::optional<Operand> data = find_wide_form(*node.input(0));
    if (!data) {
      if (auto obstacle = find_storage_obstacle(node, shapes_)) return *obstacle;
      data = unsqueeze(*node.input(0), storage_type(node, shapes_));
    }
    restore_output(node, add_wide_copy(node, *data));
    return finish("");
  }

 private:
  /// The data at rank 4, where that takes no new node.
  std::optional<Operand> find_wide_form(const Value& data) {
    if (const TensorPtr tensor = constant_of(&data); tensor && tensor->bytes) {
      Tensor wide{.type = tensor->type, .dims = tensor->dims, .bytes = tensor->bytes};
      wide.dims.insert(wide.dims.begin(), new_axes_.size(), 1);
      builder_.replace_weights();
      return builder_.constant(std::make_shared<Tensor>(std::move(wide)), "data_4d");
    }
    const Node* producer = data.producer();
    if (producer && producer->is("Squeeze") && constant_axes(*producer) == new_axes_)
      return producer->input(0);
    return std::nullopt;
  }

  /// The type is stated, since other tools cannot infer it past a com.microsoft node.
  Operand wide_value(std::string_view role, ElementType type) {
    if (type == ElementType::kUndefined) return builder_.fresh(role);
    return builder_.fresh(role, StatedType{.element = type, .shape = dims_});
  }

  Operand unsqueeze(const Value& data, ElementType type) {
    NewNode node = unsqueeze_node(builder_, &data, new_axes_);
    const Operand wide = wide_value("data_4d", type);
    node.outputs = {wide};
    builder_.add(std::move(node));
    return wide;
  }

  Operand add_wide_copy(const Node& node, Operand data) {
    NewNode copy = builder_.clone_and_replace(node);
    const Operand result = is_quantize(&node) ? wide_value("quantized_4d", storage_type(node, shapes_))
                                              : wide_value("dequantized_4d", real_type(node, shapes_));
    copy.inputs.front() = data;
    copy.outputs = {result};
    if (const std::optional<int64_t> axis = shifted_axis(node)) set_attribute(copy, "axis", *axis);
    const bool is_safe = runtime_bugs::withstand_propagation(node, copy, builder_, shapes_);
    if (!is_safe && is_quantize(&node)) copy.inputs.front() = add_barrier(node, data);
    builder_.add(std::move(copy));
    return is_safe || is_quantize(&node) ? result : add_barrier(node, result);
  }

  /// A Concat of one input, which ONNX Runtime's optimizer neither removes nor moves a Q/DQ pair across.
  Operand add_barrier(const Node& node, Operand data) {
    const Operand result = wide_value(
        "barrier_4d", is_quantize(&node) ? quantizer_input_type(node, shapes_) : real_type(node, shapes_));
    builder_.add({.op = "Concat",
                  .inputs = {data},
                  .outputs = {result},
                  .attributes = {{"axis", int64_t{1}}},
                  .place = &node});
    return result;
  }

  /// Nothing if the attribute stays as it is.
  std::optional<int64_t> shifted_axis(const Node& node) {
    const int64_t axis = scale_layout(node)->axis;
    // An axis that the data lacks, as the default does at rank 1, goes with one scale and means nothing.
    if (!takes_axis(node) || axis < 0 || axis >= rank_) return std::nullopt;
    // In com.microsoft it is the lack of an axis that says per tensor.
    if (!node.op().is_standard() && !node.attribute("axis") && is_per_tensor(node, shapes_) == true)
      return std::nullopt;
    return axis + std::ssize(new_axes_);
  }

  void restore_output(const Node& node, Operand wide) {
    NewNode squeeze = squeeze_node(builder_, wide, new_axes_);
    squeeze.outputs = {node.output(0)};
    squeeze.place = &node;
    builder_.add(std::move(squeeze));
  }

  Patch finish(std::string_view company) {
    return builder_.finish(fmt::format("now runs at rank {} instead of {}{}", kWrappedRank, rank_, company));
  }

  Builder builder_;
  ShapeAnalysis& shapes_;
  int64_t rank_;
  std::vector<int64_t> new_axes_;
  std::vector<StatedDim> dims_;  // Of the data at rank 4.
};

Outcome wrap_qdq_rank(const Node& node, Context& context) {
  if (!is_qdq(&node)) return kNotACandidate;
  const Value& data = *node.input(0);
  const std::optional<Shape> shape = context.shapes.of(data).shape;
  if (!shape) {
    return decline("unknown-rank", "the rank of '{}' is not known{}", data.name(),
                   node.graph().function() ? ". Add --inline-functions" : "");
  }
  const int64_t rank = std::ssize(*shape);
  if (rank == kWrappedRank) return kNotACandidate;
  if (rank == 0) return decline("scalar", "'{}' is a scalar", data.name());
  if (rank > kWrappedRank)
    return decline("high-rank", "'{}' has rank {}, which no added axis brings to 4", data.name(), rank);
  if (auto obstacle = find_layout_obstacle(node, rank, context.shapes)) return *obstacle;
  RankWrapper wrapper(node, *shape, context.shapes);
  return is_quantize(&node) ? wrapper.wrap_quantize(node) : wrapper.wrap_dequantize(node);
}

}  // namespace

Pass wrap_qdq_rank_pass() {
  return with_one_rule(
      {.name = "wrap-qdq-rank", .summary = "Run QuantizeLinear and DequantizeLinear at rank 4"},
      wrap_qdq_rank,
      {"DequantizeLinear", "com.microsoft.DequantizeLinear", "QuantizeLinear",
       "com.microsoft.QuantizeLinear"});
}

}  // namespace onnx_rewrite
