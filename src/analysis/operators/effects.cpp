#include "analysis/operators/effects.h"

#include <algorithm>
#include <set>

#include "analysis/constants/constants.h"
#include "analysis/operators/schemas.h"
#include "analysis/quantization.h"
#include "ir/model.h"

namespace onnx_rewrite {
namespace {

/// Whether `test` holds for every operator that running the node may reach, in subgraphs and functions too.
template <typename Test>
bool holds_throughout(const Node& node, const Test& test, std::set<const Function*>& entered) {
  const auto holds_in = [&](const Graph* graph) {
    return std::ranges::all_of(graph->nodes(),
                               [&](const Node& inner) { return holds_throughout(inner, test, entered); });
  };
  const Function* function = node.op().function;
  if (function ? entered.insert(function).second && !holds_in(function->body) : !test(node)) return false;
  return std::ranges::all_of(node.subgraphs(), holds_in);
}

template <typename Test>
bool holds_throughout(const Node& node, const Test& test) {
  std::set<const Function*> entered;
  return holds_throughout(node, test, entered);
}

/// Runtimes and plug-ins add operators of their own to the default domain.
bool is_known_operator(const Node& node) {
  if (is_qdq(&node)) return true;
  return node.is_standard() && operator_version("", node.op().name, node.graph().opset());
}

}  // namespace

bool may_be_random(const Node& node) {
  const bool may_train = node.is("Dropout") && node.input(2);
  return may_train || node.is_one_of({"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike",
                                      "RandomUniform", "RandomUniformLike"});
}

bool is_inference_dropout(const Node& node) {
  constexpr int64_t kFirstWithoutIsTest = 7;
  if (!node.is("Dropout")) return false;
  if (node.graph().opset() < kFirstWithoutIsTest)
    return node.attribute_or<int64_t>("is_test", 0).value_or(0) != 0;
  return !node.input(2) || constant_number(node.input(2)) == 0;
}

bool is_free_of_effects(const Node& node) { return holds_throughout(node, is_known_operator); }

bool is_repeatable(const Node& node) {
  return holds_throughout(node, [](const Node& each) {
    return each.is("Dropout") ? is_inference_dropout(each) : is_known_operator(each) && !may_be_random(each);
  });
}

}  // namespace onnx_rewrite
