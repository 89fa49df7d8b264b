#include "analysis/shapes/shapes.h"

#include <algorithm>

#include "analysis/constants/constants.h"
#include "analysis/shapes/frame.h"
#include "analysis/shapes/onnx_inference.h"
#include "analysis/shapes/rules.h"

namespace onnx_rewrite {
namespace {

Facts facts_of_input(const Declaration& input, InferenceState& state) {
  if (!input.type) return {.container_type = container_type_of(input)};
  return facts_of(*input.type, [&](const std::string& name) {
    if (!is_symbol_name(name)) return Dim::symbol();
    Dim dim = Dim::symbol(name);
    state.input_symbols.try_emplace(name, dim);
    return dim;
  });
}

}  // namespace

struct ShapeAnalysis::Inference {
  InferenceState state;
  Frame frame{state};
};

ShapeAnalysis::ShapeAnalysis(const Model& model, Trust trust) : inference_(std::make_unique<Inference>()) {
  inference_->state.trusts_stated_shapes = trust == Trust::kShapesToo;
  for (const Declaration* input : open_inputs(model.graph()))
    inference_->frame.bind(*input->value, facts_of_input(*input, inference_->state));
}

ShapeAnalysis::~ShapeAnalysis() = default;

const Facts& ShapeAnalysis::of(const Value& value) { return inference_->frame.of(value); }

std::optional<int64_t> ShapeAnalysis::rank(const Value& value) {
  const std::optional<Shape>& shape = of(value).shape;
  return shape ? std::optional(std::ssize(*shape)) : std::nullopt;
}

Dim ShapeAnalysis::dim(const Value& value, int64_t axis) {
  const int64_t count = rank(value).value_or(0);
  if (axis < -count || axis >= count) return {};
  return (*of(value).shape)[axis < 0 ? axis + count : axis];
}

void ShapeAnalysis::learn(const Value& value, const TensorPtr& constant) {
  inference_->frame.bind(value, facts_of(constant));
}

void ShapeAnalysis::assume(const Value& value, Facts facts) {
  inference_->frame.bind(value, std::move(facts));
}

std::optional<std::string> ShapeAnalysis::objection_to(const Node& node) {
  for (const Value* output : node.outputs()) {
    if (output) of(*output);
  }
  const auto found = inference_->state.objections.find(&node);
  return found == inference_->state.objections.end() ? std::nullopt : std::optional(found->second);
}

const std::vector<std::pair<Dim, Dim>>& ShapeAnalysis::dim_equalities() const {
  return inference_->state.dim_equalities;
}

NodeFacts infer_alone(const Node& node, std::vector<const Facts*> inputs) {
  DimEqualities dim_equalities;
  NodeView view(node, std::move(inputs), node.attributes(), dim_equalities);
  std::optional<std::string> objection = infer_with_onnx(view).objection;
  if (!objection) shape_rules().apply(view);
  std::ranges::for_each(view.outputs(), settle);
  return {std::move(view.outputs()), std::move(objection)};
}

bool is_symbol_name(std::string_view name) {
  return !name.empty() && name != "?" && name != "-1" && name != "None";
}

}  // namespace onnx_rewrite
