// Verification with what only C++ can supply: wrong passes, a custom operator, a model in memory.
#include <gtest/gtest.h>

#include <array>
#include <fstream>

#include "cli/exit_status.h"
#include "io/file/paths.h"
#include "io/file/temporary.h"
#include "io/loader.h"
#include "job/rewrite_job.h"
#include "passes/pipeline.h"
#include "rewrite/builder.h"
#include "runtime/session.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

/// Replaces Neg with a product, which is right for a factor of -1.
template <int Millionths>
Outcome neg_to_mul(const Node& node, Context& /*context*/) {
  if (!node.is("Neg")) return kNotACandidate;
  Builder builder(node);
  const Operand factor =
      builder.constant(make_float_tensor({}, std::array{static_cast<float>(Millionths) / 1e6F}), "factor");
  builder.add({.op = "Mul", .inputs = {node.input(0), factor}, .outputs = {node.output(0)}});
  return builder.finish("became a Mul");
}

class WrongPass : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory(folder_);
    std::ofstream(folder_ / "in.onnxtxt") << R"(<ir_version: 10, opset_import: ["" : 17]>
      g (float[N,8] x) => (float[N,8] y) {
        k = Constant<value_float = 0.25>()  t = Add(x, k)  n = Neg(t)  y = Max(n, x, t, n, x, t, n, x) })";
  }
  void TearDown() override { fs::remove_all(folder_); }

  /// Between two honest passes that fire too.
  cli::ExitStatus run(NodeRewrite* rewrite, Fidelity fidelity) {
    pass_ = with_one_rule({.name = "suspect", .fidelity = fidelity}, rewrite, {});
    report_ = {};
    fs::remove(folder_ / "out.onnx");
    try {
      run_rewrite({.input = folder_ / "in.onnxtxt",
                   .passes = {find_pass("constants-to-initializers"), &pass_, find_pass("input-tree")},
                   .save = {.path = folder_ / "out.onnx"},
                   .verify = VerifyOptions()},
                  report_);
    } catch (const Error& error) {
      return cli::status_of(error.kind());
    }
    return cli::ExitStatus::kDone;
  }

  void expect_caught(NodeRewrite* rewrite, Fidelity fidelity) {
    EXPECT_EQ(run(rewrite, fidelity), cli::ExitStatus::kBadResult);
    EXPECT_EQ(report_.verification->first_differing_pass, "suspect");
    EXPECT_EQ(report_.verification->first_differing_rule, "suspect");
    EXPECT_EQ(report_.verification->first_differing_node, "n");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
  }

  void expect_passed(NodeRewrite* rewrite, Fidelity fidelity) {
    EXPECT_EQ(run(rewrite, fidelity), cli::ExitStatus::kDone);
    EXPECT_EQ(report_.verification->bound, fidelity_name(fidelity));
    EXPECT_TRUE(fs::exists(folder_ / "out.onnx"));
  }

 private:
  fs::path folder_ = unused_path_in(temporary_folder());
  Pass pass_;
  RewriteReport report_;
};

TEST_F(WrongPass, AnExactOneMayNotRound) {
  expect_passed(neg_to_mul<-1'000'000>, Fidelity::kExact);
  expect_caught(neg_to_mul<-1'000'001>, Fidelity::kExact);
}

TEST_F(WrongPass, ARoundingOneMayOnlyRound) {
  expect_passed(neg_to_mul<-1'000'001>, Fidelity::kRounding);
  expect_caught(neg_to_mul<-1'010'000>, Fidelity::kRounding);
}

TEST_F(WrongPass, ALossyOneHasToStaySimilar) {
  expect_passed(neg_to_mul<-1'010'000>, Fidelity::kLossy);
  expect_caught(neg_to_mul<1'000'000>, Fidelity::kLossy);
}

class TextModel {
 public:
  explicit TextModel(std::string_view graph) {
    std::ofstream(path()) << R"(<ir_version: 10, opset_import: ["" : 17, "test" : 1]>)" << graph;
  }

  const fs::path& path() const { return file_.get(); }

 private:
  TemporaryPath file_{unused_path_in(temporary_folder()) += ".onnxtxt"};
};

/// `step` is Add or Sub.
Verification::Status verify_counter(std::string_view step, std::string& error) {
  const TextModel model(
      fmt::format("g (float x) => (float y) {{s = {}(x, x) c = test.Counter(s) y = Add(c, x)}}", step));
  RewriteReport report;
  try {
    run_rewrite({.input = model.path(),
                 .pass_options = {.runtime = {.custom_ops = {COUNTER_OPERATOR}}},
                 .dry_run = true,
                 .verify = VerifyOptions()},
                report);
  } catch (const Error& thrown) {
    EXPECT_EQ(cli::status_of(thrown.kind()), cli::ExitStatus::kBadInput);
    error = thrown.what();
  }
  return report.verification->status;
}

TEST(CustomOperator, VerifiesOnlyIfItIsDeterministic) {
  std::string error;
  EXPECT_EQ(verify_counter("Sub", error), Verification::Status::kPassed) << error;
  EXPECT_EQ(verify_counter("Add", error), Verification::Status::kNotVerified);
  EXPECT_TRUE(error.starts_with("nothing was verified: the original is not deterministic")) << error;
}

TEST(Session, RunsAModelFromMemory) {
  const TextModel text("g (string[2] x) => (string[2] y) {y = Identity(x)}");
  const EncodedModel model = encode_model(*load_model(open_model(text.path())).model, CheckDepth::kNone);
  const Session session = Session::from_memory(Runtime(), model.skeleton->read_all());
  const TensorPtr words = make_string_tensor({2}, {"one", ""});
  const std::vector<std::string> outputs{"y"};
  EXPECT_TRUE(same_content(*session.run({{"x", {.tensor = words}}}, outputs).at(0).tensor, *words));
  EXPECT_THROW(session.run({}, outputs), RuntimeFailure);
}

}  // namespace
}  // namespace onnx_rewrite
