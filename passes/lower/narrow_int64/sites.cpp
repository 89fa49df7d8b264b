#include "passes/lower/narrow_int64/sites.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/operators/schemas.h"
#include "analysis/ranges/integer_tensors.h"
#include "ir/graph.h"
#include "passes/retype/site.h"
#include "rewrite/apply/obstacles.h"
#include "runtime_bugs/bugs.h"

namespace onnx_rewrite {
namespace {

/// It gives the same numbers in int32 as in int64, where they fit.
struct NarrowableOperator {
  Role role;
  int64_t first_int32_kernel;  ///< The opset from which ONNX Runtime's CPU provider has one.
};

/// tests/int64/test_kernels.py holds the opsets against the installed runtime.
std::map<std::string_view, NarrowableOperator> narrowable_operators() {
  constexpr int64_t kNever = INT64_MAX;
  std::map<std::string_view, NarrowableOperator> table;
  const auto add = [&](Role role, int64_t first_kernel, std::initializer_list<std::string_view> ops) {
    for (const std::string_view op : ops) table[op] = {role, first_kernel};
  };
  using enum Role;
  add(kComputes, 1,
      {"Abs",        "ArgMax",     "ArgMin",         "BitwiseAnd",      "BitwiseNot", "BitwiseOr",
       "BitwiseXor", "CumSum",     "GreaterOrEqual", "LessOrEqual",     "Mod",        "Neg",
       "NonZero",    "Range",      "ReduceL1",       "ReduceL2",        "ReduceMax",  "ReduceMean",
       "ReduceMin",  "ReduceProd", "ReduceSum",      "ReduceSumSquare", "Sign",       "Where"});
  add(kComputes, 7, {"Add", "Div", "Equal", "Mul", "Sub"});
  add(kComputes, 9, {"Greater", "Less", "MatMul"});
  add(kComputes, 11, {"TopK"});
  add(kComputes, 12, {"Clip", "Max", "Min", "Pow"});
  add(kComputes, 14, {"Relu"});
  // OneHot has kernels for a few combinations of its three types, and none with int32 throughout.
  add(kComputes, kNever, {"OneHot", "Unique"});
  add(kMoves, 1,
      {"Compress",       "Concat",          "ConstantOfShape", "Expand", "Flatten", "Gather",
       "GatherElements", "GatherND",        "Identity",        "Pad",    "Reshape", "ReverseSequence",
       "Scatter",        "ScatterElements", "ScatterND",       "Slice",  "Split",   "Squeeze",
       "Tile",           "Transpose",       "Unsqueeze"});
  add(kMoves, kNever, {"DepthToSpace", "SpaceToDepth", "Trilu"});
  add(kReadsShape, 1, {"Shape", "Size"});
  return table;
}

std::optional<NarrowableOperator> find_narrowable(std::string_view op) {
  static const std::map<std::string_view, NarrowableOperator> table = narrowable_operators();
  const auto found = table.find(op);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

/// A Slice clamps its starts and ends to the axis, so constants beyond int32 can be clamped beforehand.
bool can_clamp(const Node& node, size_t input, RangeAnalysis& ranges) {
  if (!node.is("Slice") || (input != 1 && input != 2)) return false;
  const std::optional<std::vector<int64_t>> positions = constant_integers(node.input(input));
  if (!positions) return false;
  const bool may_step_back =
      node.input(4) && (!constant_of(node.input(4)) || ranges.of(*node.input(4)).bounds.low <= 0);
  // Stepping back, ONNX Runtime reads an end of INT32_MAX or INT64_MAX as "to the start", and no other.
  return input == 1 || !may_step_back ||
         std::ranges::all_of(*positions, [](int64_t end) { return end <= INT32_MAX || end == INT64_MAX; });
}

Refusal refusal_for_range(const Value& value, ShapeAnalysis& shapes, RangeAnalysis& ranges) {
  const bool is_unknown = ranges.of(value).bounds.contains(bounds_of_type(shapes.element_type(value)));
  const bool is_per_call = is_unknown && value.graph().function();
  return decline(is_unknown ? "unknown-range" : "too-large", "{}{}", ranges.describe(value),
                 is_per_call ? ". --inline-functions lets each call be judged by itself" : "");
}

bool counts_dynamic_sizes(const Node& node, ShapeAnalysis& shapes) {
  if (!node.input(0) || (!node.op().name.starts_with("Reduce") && !node.is("CumSum"))) return false;
  const std::optional<Shape>& shape = shapes.of(*node.input(0)).shape;
  return shape && !numbers_of(*shape);
}

std::optional<Refusal> check_ranges(const Site& site, ShapeAnalysis& shapes, RangeAnalysis& ranges) {
  const Node& node = *site.node;
  for (const size_t index : site.inputs) {
    const Value& input = *node.input(index);
    if (!fits_int32(ranges.of(input).bounds) && !can_clamp(node, index, ranges))
      return refusal_for_range(input, shapes, ranges);
  }
  for (const size_t index : site.outputs) {
    const ValueRange& range = ranges.of(*node.output(index));
    if (!fits_int32(range.bounds)) {
      Refusal refusal = refusal_for_range(*node.output(index), shapes, ranges);
      if (counts_dynamic_sizes(node, shapes))
        refusal.detail += ". A dynamic axis may be empty or very long, and --dim fixes its size";
      return refusal;
    }
    if (!fits_int32(range.intermediate)) {
      return decline("too-large",
                     "on the way to its result it holds numbers in {}, which int32 does not hold",
                     bounds_text(range.intermediate));
    }
  }
  return std::nullopt;
}

/// The int32 copy of a constant needs a place.
std::optional<Refusal> check_constants(const Site& site) {
  const Graph& graph = site.node->graph();
  const auto is_constant = [&](size_t index) { return constant_of(site.node->input(index)) != nullptr; };
  if (home_of_constant(graph, ElementType::kInt32) || std::ranges::none_of(site.inputs, is_constant))
    return std::nullopt;
  return decline(kSchemaCode, "it needs a Constant, which cannot be int32 at opset {}", graph.opset());
}

std::optional<Refusal> find_objection(const Site& site, ShapeAnalysis& shapes, RangeAnalysis& ranges) {
  if (auto refusal = check_constants(site)) return refusal;
  if (auto refusal = check_ranges(site, shapes, ranges)) return refusal;
  if (auto refusal = runtime_bugs::find_range_over_sizes(*site.node)) return refusal;
  return runtime_bugs::find_clip_after_relu(*site.node, shapes);
}

std::vector<Site> sites_of_cast(const Node& cast, ShapeAnalysis& shapes, RangeAnalysis& ranges) {
  std::optional<Site> site = to_int32().site_of_cast(cast, shapes);
  if (!site) return {};
  site->refusal = find_objection(*site, shapes, ranges);
  return {*std::move(site)};
}

/// For a node that has no place in the table of operators, or no schema.
Refusal refusal_for_operator(const Node& node) {
  if (node.op().function)
    return decline("function-call", "a function keeps the types of its operands. Add --inline-functions");
  if (!node.subgraphs().empty())
    return decline("control-flow", "values enter and leave its subgraphs in the types that they had");
  return decline("unsupported-operator", "it is not known to give the same results in int32");
}

/// A site, with the schema's entry for one of its operands.
using FormalSite = std::pair<Site, FormalOperand>;

std::vector<FormalSite> group_operands(const Node& node, const Signature& signature, ShapeAnalysis& shapes) {
  std::map<std::string_view, FormalSite> groups;
  const auto site_for = [&](const FormalOperand& formal) -> Site& {
    return groups.try_emplace(formal.type, Site{.node = &node}, formal).first->second.first;
  };
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (node.input(i)) site_for(signature.inputs[i]).inputs.push_back(i);
  }
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    if (node.output(i)) site_for(signature.outputs[i]).outputs.push_back(i);
  }
  std::vector<FormalSite> wide_groups;
  for (auto& [type, group] : groups) {
    if (std::ranges::any_of(group.first.values(),
                            [&](const Value* value) { return to_int32().is_wide(value, shapes); }))
      wide_groups.push_back(std::move(group));
  }
  return wide_groups;
}

void judge(Site& site, const FormalOperand& formal, ShapeAnalysis& shapes, RangeAnalysis& ranges) {
  const Node& node = *site.node;
  const int64_t opset = node.graph().opset(node.op().domain);
  const auto known = node.is_standard() ? find_narrowable(node.op().name) : std::nullopt;
  if (!formal.takes_int32) {
    site.refusal =
        decline(kSchemaCode, "{}'s '{}' cannot be int32 at opset {}", node.op().name, formal.name, opset);
  } else if (node.is("Pad") && formal.name == "axes") {
    site.refusal = decline(kSchemaCode, "ONNX's shape inference reads Pad's 'axes' as int64 only");
  } else if (!known) {
    site.refusal = refusal_for_operator(node);
  } else if (opset < known->first_int32_kernel) {
    site.refusal = decline("no-kernel", "ONNX Runtime's CPU provider has no int32 {} at opset {}",
                           node.op().name, opset);
  } else {
    site.role = site.outputs.empty() && site.inputs.front() > 0 ? Role::kIndexes : known->role;
    site.refusal = find_objection(site, shapes, ranges);
  }
}

}  // namespace

const Narrowing& to_int32() {
  static const Narrowing narrowing{
      .type = ElementType::kInt32,
      .is_wide_type = is_64_bit_integer,
      .narrowed = [](const TensorPtr& constant) { return clamped_tensor(constant, ElementType::kInt32); },
      .numbers = "integers",
      .interface_flag = "--narrow-io"};
  return narrowing;
}

std::vector<Site> int64_sites_of(const Node& node, ShapeAnalysis& shapes, RangeAnalysis& ranges) {
  constexpr int64_t kFirstCastKernel = 6;
  const auto is_wide_value = [&](const Value* value) { return to_int32().is_wide(value, shapes); };
  if (node.is("Constant") || (std::ranges::none_of(node.inputs(), is_wide_value) &&
                              std::ranges::none_of(node.outputs(), is_wide_value))) {
    return {};
  }
  const std::optional<Signature> signature = signature_of(node);
  if (!signature || !node.subgraphs().empty())
    return {{.node = &node, .refusal = refusal_for_operator(node)}};
  if (node.graph().opset() < kFirstCastKernel) {
    return {{.node = &node,
             .refusal = decline("no-kernel", "ONNX Runtime has no Cast before opset {}", kFirstCastKernel)}};
  }
  if (is_cast(node)) return sites_of_cast(node, shapes, ranges);
  std::vector<Site> sites;
  for (auto& [site, formal] : group_operands(node, *signature, shapes)) {
    judge(site, formal, shapes, ranges);
    sites.push_back(std::move(site));
  }
  return sites;
}

}  // namespace onnx_rewrite
