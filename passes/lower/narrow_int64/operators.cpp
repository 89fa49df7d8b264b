#include "passes/lower/narrow_int64/operators.h"

#include <initializer_list>
#include <map>

namespace onnx_rewrite {
namespace {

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

}  // namespace

std::optional<NarrowableOperator> find_narrowable(std::string_view op) {
  static const std::map<std::string_view, NarrowableOperator> table = narrowable_operators();
  const auto found = table.find(op);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace onnx_rewrite
