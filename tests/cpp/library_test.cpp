// The public interface.
#include <gtest/gtest.h>

#include <fstream>

#include "io/file/paths.h"
#include "io/file/temporary.h"
#include "onnx_rewrite/rewrite.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

class Library : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory(folder_);
    file("in.onnxtxt", R"(<ir_version: 10, opset_import: ["" : 17]>
      g (float[N] x) => (float[N] y) { t = Sum(x, x)  y = Relu(t) })");
  }
  void TearDown() override { fs::remove_all(folder_); }

  std::string file(const std::string& name, std::string_view text) const {
    std::ofstream(folder_ / name) << text;
    return (folder_ / name).string();
  }

  /// A back end that has Add and Relu, but not Sum.
  RewriteOptions with_target() const {
    return RewriteOptions().set("target", file("p.toml", R"(format = 1
      limits.other-operators = false
      [[operators]]
      names = ["Add", "Relu"])"));
  }

  RewriteResult run(const RewriteOptions& options) const {
    return rewrite_file(folder_ / "in.onnxtxt", folder_ / "out.onnx", options);
  }

  const fs::path folder_ = unused_path_in(temporary_folder());
};

TEST_F(Library, LowersForATarget) {
  EXPECT_EQ(run({}).target_verdict(), TargetVerdict::kNoTarget);
  const RewriteResult result = run(with_target());
  EXPECT_EQ(result.target_verdict(), TargetVerdict::kRuns);
  EXPECT_EQ(result.applied("lower"), 1U);
}

TEST_F(Library, ReportsWhatFallsBack) {
  RewriteOptions options = with_target().set("skip-rule", "sum-to-add");
  const RewriteResult result = run(options);
  EXPECT_EQ(result.target_verdict(), TargetVerdict::kFallsBack);
  ASSERT_EQ(result.target_findings().size(), 1U);
  EXPECT_EQ(result.target_findings().front().count, 1U);
  EXPECT_TRUE(result.meets_limits());
  EXPECT_FALSE(run(options.set("fail-on-fallback")).meets_limits());
}

TEST_F(Library, SettersBeatAConfigFile) {
  RewriteOptions options;
  options.set("config", file("a.toml", "sum-to-add = true\nreport = 'a.json'"));
  EXPECT_EQ(run(options).applied("sum-to-add"), 1U);
  EXPECT_EQ(run(options).warnings().size(), 1U);
  EXPECT_FALSE(run(options.disable("sum-to-add")).changed());
}

TEST_F(Library, RefusedValueLeavesTheOptionsUsable) {
  RewriteOptions options;
  EXPECT_THROW(options.max_outputs(1), Error);
  EXPECT_THROW(options.input_shape("x", {-2}), Error);
  EXPECT_THROW(options.set("max-output", "3"), Error);
  EXPECT_THROW(options.set("target"), Error);
  EXPECT_TRUE(run(options.fold_limit(UINT64_MAX).input_shape("x", {3}).dim("N", 3)).meets_limits());
}

TEST_F(Library, DryRunNeedsNoOutput) {
  EXPECT_EQ(rewrite_file(folder_ / "in.onnxtxt", "", RewriteOptions().set("dry-run")).nodes_after(), 2U);
}

}  // namespace
}  // namespace onnx_rewrite
