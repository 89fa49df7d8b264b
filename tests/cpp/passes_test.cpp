// Each model runs in ONNX Runtime before and after the passes, and has to give the same bits.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "analysis/statistics.h"
#include "passes/pipeline.h"
#include "rewrite/driver.h"
#include "tests/cpp/integrity.h"
#include "tests/cpp/support.h"

namespace onnx_rewrite::tests {
namespace {

using Counts = std::map<std::string, int64_t>;

/// Returns the result's operators at every depth. `size` is that of the inputs' dynamic dimensions.
Counts rewrite_and_compare(LoadedModel loaded, size_t limit, int64_t size = 3) {
  const std::vector passes{find_pass("constants-to-initializers"), find_pass("split-tree"),
                           find_pass("input-tree")};
  const PassOptions options{.max_outputs = limit, .max_inputs = limit};
  const std::string before = serialized(loaded);

  const PipelineReport report = run_passes(loaded.model, passes, options);

  assert_integrity(*loaded.model);
  EXPECT_TRUE(report.changed() && report.settled);
  for (const PassReport& pass : report.passes) EXPECT_TRUE(pass.unmet_limits(/*asked_for=*/true).empty());
  EXPECT_TRUE(run(before, size) == run(serialized(loaded), size));
  EXPECT_FALSE(run_passes(loaded.model, passes, options).changed());
  return measure(*loaded.model).operators;
}

/// Nodes that cut `x` into parts and join them in reverse order as `y`.
std::string reversal(int parts, std::string_view split) {
  return fmt::format("{} = {}  y = Concat <axis = 0> ({})", numbered("o", parts), split,
                     numbered("o", parts, true));
}

std::string graph_of(std::string_view nodes) {
  return fmt::format("g (float[N,2] x) => (float[N,2] y) {{ {} }}", nodes);
}

TEST(Comparison, SeesAnotherOrderOfTheSameNumbers) {
  EXPECT_FALSE(run(serialized(model_from_text(graph_of("y = Identity (x)"))), 4) ==
               run(serialized(model_from_text(graph_of(reversal(4, "Split (x)")))), 4));
}

TEST(SplitTree, SizesFromAConstant) {
  const std::string nodes = "s = Constant <value_ints = [1,0,2,3,1,1,4]> () " + reversal(7, "Split (x, s)");
  EXPECT_EQ(rewrite_and_compare(model_from_text(graph_of(nodes)), 3, 12),
            (Counts{{"Concat", 3}, {"Split", 3}}));
}

TEST(SplitTree, SizesFromTheAttribute) {
  const std::string graph = graph_of(reversal(5, "Split <split = [1,2,0,3,1]> (x)"));
  EXPECT_EQ(rewrite_and_compare(model_from_text(graph, 11), 2, 7), (Counts{{"Concat", 4}, {"Split", 4}}));
}

TEST(SplitTree, SmallerLastPartOfADynamicAxis) {
  const std::string graph = graph_of(reversal(32, "Split <num_outputs = 32> (x)"));
  for (const int64_t length : {94, 96}) {
    EXPECT_EQ(rewrite_and_compare(model_from_text(graph, 18), 6, length)["Split"], 7);
  }
}

TEST(SplitTree, InAFunction) {
  const std::string text = graph_of("y = local.Flip (x)") + R"(<domain: "local", opset_import: ["" : 17]>)" +
                           fmt::format("Flip (x) => (y) {{ {} }}", reversal(7, "Split (x)"));
  EXPECT_EQ(rewrite_and_compare(model_from_text(text), 6, 14)["Split"], 2);
}

TEST(BothTrees, QuantizeTheirInnerEdges) {
  LoadedModel loaded = model_from_text(R"(g (float[3,50] x) => (float[3,50] y)
      <float s = {0.02}, int8 p = {3}, int64[3] sizes = {1,1,1}> {
      q = QuantizeLinear (x, s, p)  d = DequantizeLinear (q, s, p)
      o0, o1, o2 = Split (d, sizes)
      q0 = QuantizeLinear (o0, s, p)  d0 = DequantizeLinear (q0, s, p)
      q2 = QuantizeLinear (o2, s, p)  d2 = DequantizeLinear (q2, s, p)
      c = Concat <axis = 0> (d2, d0, d2)
      r = QuantizeLinear (c, s)  y = DequantizeLinear (r, s) })");
  EXPECT_EQ(rewrite_and_compare(std::move(loaded), 2),
            (Counts{{"Concat", 2}, {"DequantizeLinear", 6}, {"QuantizeLinear", 6}, {"Split", 2}}));
}

TEST(InputTree, SumMaxAndMin) {
  LoadedModel loaded = model_from_text(R"(g (float[N,99] a, float[99] b, float[N,1] c, float[N,99] d)
      => (float[N,99] sum, float[N,99] most, float[N,99] least) {
      sum = Sum (a, b, c, d, b)  most = Max (a, b, c, d)  least = Min (c, b, a) })");
  EXPECT_EQ(rewrite_and_compare(std::move(loaded), 2), (Counts{{"Max", 3}, {"Min", 2}, {"Sum", 4}}));
}

TEST(InputTree, MaxOfOneShapeIsShallow) {
  LoadedModel loaded = model_from_text("g (float[9] a, float[9] b) => (float[9] y) { y = Max (a, b, b, a) }");
  run_passes(loaded.model, std::vector{find_pass("input-tree")}, {.max_inputs = 2});
  const Node& root = *loaded.model->graph().outputs().front().value->producer();
  EXPECT_TRUE(root.input(0)->producer() && root.input(1)->producer());
}

TEST(ConstantsToInitializers, ReachesBranches) {
  LoadedModel loaded = model_from_text(graph_of(R"(
      c = Constant <value = bool {1}> ()
      r = If (c) <then_branch = a () => (float[N,2] t) { k = Constant <value_floats = [2.0, 3.0]> ()  t = Mul (x, k) },
                  else_branch = b () => (float[N,2] e) { e = Neg (x) }>
      half = Constant <value_float = 0.5> ()
      y = Add (r, half))"));
  EXPECT_FALSE(rewrite_and_compare(std::move(loaded), 6).contains("Constant"));
}

}  // namespace
}  // namespace onnx_rewrite::tests
