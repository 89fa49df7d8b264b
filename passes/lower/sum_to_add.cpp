// A Sum becomes Adds, for back ends that have a kernel only for those.
//
//   y = Sum(a, b, c)   =>   y = Add(Add(a, b), c)
//
// Floating-point addition is not associative, so the chain runs from the left, as ONNX Runtime's Sum does.
#include <algorithm>

#include "passes/lower/inner_edges.h"
#include "rewrite/builder.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace {

Outcome sum_to_add(const Node& sum, Context& context) {
  const ValueList terms = sum.inputs();
  if (terms.empty() || sum.outputs().size() != 1 || !sum.output(0) ||
      std::ranges::count(terms, nullptr) > 0) {
    return decline("malformed", "one of its inputs or its output is missing");
  }
  if (terms.size() == 1) return bypass(sum, *terms.front(), "it has one input");
  Builder builder(sum);
  if (builder.opset() < 7) return decline(kOpsetCode, "ONNX Runtime has no Add before opset 7");

  Operand total = terms.front();
  if (terms.size() > 2) {
    InnerEdges edges = InnerEdges::of_arithmetic(builder, context.shapes);
    for (size_t i = 1; i + 1 < terms.size(); ++i) {
      const Operand partial = builder.fresh(fmt::format("inputs_0_to_{}", i));
      builder.add({.op = "Add", .inputs = {total, terms[i]}, .outputs = {partial}});
      total = edges.cross(partial);
    }
  }
  return replace_with(builder, {.op = "Add", .inputs = {total, terms.back()}},
                      terms.size() == 2 ? "became an Add" : fmt::format("became {} Adds", terms.size() - 1));
}

}  // namespace

Pass sum_to_add_pass() {
  return with_one_rule({.name = "sum-to-add", .summary = "Replace a Sum with Adds"}, sum_to_add, {"Sum"},
                       Rule::Kind::kLower);
}

}  // namespace onnx_rewrite
