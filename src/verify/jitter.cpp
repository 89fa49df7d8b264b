#include "verify/jitter.h"

#include "analysis/operators/kinds.h"
#include "ir/floats.h"
#include "verify/compare.h"

namespace onnx_rewrite {
namespace {

/// Every element of its result is one of its operands', up to the sign, or a whole number.
bool only_selects(const Node& node) {
  return !moved_inputs(node).empty() || is_cast(node) || is_step(node) || !node.subgraphs().empty() ||
         node.is_one_of({"Abs", "Clip", "GlobalMaxPool", "IsInf", "IsNaN", "Max", "MaxPool", "Min", "Neg",
                         "ReduceMax", "ReduceMin", "Relu", "Shape", "Size"});
}

}  // namespace

ProbePlan jitter_plan(const Paths& paths, ShapeAnalysis& shapes, Rounding rounding, int sample) {
  const auto jitter_of = [&paths, &shapes, rounding](const Value& value) -> std::optional<ProbePlan::Jitter> {
    const ElementType type = shapes.element_type(value);
    if (!float_range(type) || !shapes.of(value).container_type.empty() || !paths.of(value).carries_data)
      return std::nullopt;
    const bool narrows = rounding == Rounding::kFloat16 && type == ElementType::kFloat;
    const double epsilon = epsilon_of(narrows ? ElementType::kFloat16 : type);
    return ProbePlan::Jitter{type, (narrows || bit_width(type) == 16 ? 2 : 4) * epsilon};
  };
  // An elementwise operator rounds its result alone. A sum rounds each term, which is much like other
  // operands.
  const auto of_operand = [jitter_of, rounding](const Node& reader, const Value& operand) {
    const bool is_rounded = rounding == Rounding::kFloat16
                                ? moved_inputs(reader).empty()
                                : !only_selects(reader) && !works_by_element(reader);
    return is_rounded ? jitter_of(operand) : std::nullopt;
  };
  const auto of_result = [jitter_of](const Value& result) {
    return only_selects(*result.producer()) ? std::nullopt : jitter_of(result);
  };
  return {.operand_jitter = of_operand, .result_jitter = of_result, .jitter_sample = sample};
}

}  // namespace onnx_rewrite
