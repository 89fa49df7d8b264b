// What the folding passes do that the command line cannot show.
#include <gtest/gtest.h>

#include "passes/pipeline.h"
#include "rewrite/driver.h"
#include "tests/cpp/integrity.h"
#include "tests/cpp/support.h"

namespace onnx_rewrite::tests {
namespace {

constexpr std::string_view kTwoLayers = R"(
  g (float[N,2,3] x) => (float[N,2,3] y) <float[2,2,1] k = {1, 2, 3, 4}, float[2] c = {1, 2}, float s = {3}> {
    a = Conv (x, k)  b = BatchNormalization (a, c, c, c, c)  r = Relu (b)
    d = Conv (r, k)  e = BatchNormalization (d, c, c, c, c)  t = Relu (e)
    f = Conv (t, k)  y = Mul (f, s)
  })";

std::vector<const Pass*> folding_passes() { return {find_pass("fold-batchnorm"), find_pass("fold-affine")}; }

TEST(Folding, IsSuggestedWhereItPlainlyApplies) {
  LoadedModel loaded = model_from_text(kTwoLayers);
  const std::vector<std::string> expected{"2 BatchNormalization follow a Conv; -O folds them",
                                          "1 per-channel scale or shift follows a Conv; -O folds it"};
  EXPECT_EQ(run_passes(loaded.model, {}, {.unmentioned = folding_passes()}).suggestions, expected);
}

TEST(Folding, LeavesASoundGraphAndNothingToSuggest) {
  LoadedModel loaded = model_from_text(kTwoLayers);
  run_passes(loaded.model, folding_passes(), {});
  assert_integrity(*loaded.model);
  EXPECT_EQ(operators_of(*loaded.model), "Conv Relu Conv Relu Conv");
  EXPECT_TRUE(run_passes(loaded.model, {}, {.unmentioned = folding_passes()}).suggestions.empty());
}

}  // namespace
}  // namespace onnx_rewrite::tests
