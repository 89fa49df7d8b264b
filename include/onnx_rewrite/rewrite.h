// Load, rewrite, check and save a model, as `onnx-rewrite IN OUT` does. See docs/library.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnx_rewrite/error.h"

namespace onnx_rewrite {

class RewriteOptions;
class RewriteResult;

/// `input` and `output` may be one file. Throws `Error`, and then has left the output as it was.
/// `-` is standard input or output, and SIGPIPE is left to the caller. It prints nothing.
/// Calls from several threads take turns.
RewriteResult rewrite_file(const std::filesystem::path& input, const std::filesystem::path& output,
                           const RewriteOptions& options);

/// Starts as a run without flags. Each setter means what the flag of its name means, and throws a usage
/// `Error` for a value that the flag would refuse. Files, targets and the names of rules are looked up later,
/// by `rewrite_file`.
class RewriteOptions {
 public:
  RewriteOptions();
  RewriteOptions(const RewriteOptions& other);
  RewriteOptions& operator=(const RewriteOptions& other);
  ~RewriteOptions();

  /// Any option of the program, by its long name without the dashes: `set("target", "webgpu")`. Call it again
  /// for an option that is repeatable. A flag takes no value, or "true" or "false".
  RewriteOptions& set(std::string_view option, std::string_view value);
  RewriteOptions& set(std::string_view flag);

  /// A pass, as `onnx-rewrite passes` names it. These beat every other setter, whatever the order.
  RewriteOptions& enable(std::string_view pass);
  RewriteOptions& disable(std::string_view pass);

  RewriteOptions& optimize(bool on = true);
  RewriteOptions& verify(bool on = true);

  RewriteOptions& input_shape(std::string_view input, const std::vector<int64_t>& dims);
  RewriteOptions& dim(std::string_view name, int64_t size);

  // Each of these turns its pass on.
  RewriteOptions& max_outputs(int64_t count);
  RewriteOptions& max_inputs(int64_t count);
  RewriteOptions& fold_limit(uint64_t bytes);
  RewriteOptions& assume_range(std::string_view input, int64_t least, int64_t most);

 private:
  friend RewriteResult rewrite_file(const std::filesystem::path& input, const std::filesystem::path& output,
                                    const RewriteOptions& options);

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

enum class TargetVerdict { kNoTarget, kRuns, kFallsBack, kFails };

/// The nodes that the target objects to for one cause. The fields are those of a finding in docs/report.md.
struct TargetFinding {
  std::string severity;
  std::string code;
  std::string detail;
  size_t count = 0;
  std::string fix;  ///< Flags. Empty if none helps.
};

/// What a finished rewrite did. Cheap to copy.
class RewriteResult {
 public:
  bool changed() const;

  /// False where the program would exit 1: the output is written, but a node is still over a limit, the
  /// result will fail on its target, or "fail-on-fallback" or "fail-if-changed" applies.
  bool meets_limits() const;

  TargetVerdict target_verdict() const;
  std::vector<TargetFinding> target_findings() const;  ///< The worst first.

  /// Whether both models were run, and agreed.
  bool verified() const;

  size_t nodes_before() const;
  size_t nodes_after() const;

  /// How many rewrites a pass made, and how many candidates it left. Zero for a pass that did not run.
  size_t applied(std::string_view pass) const;
  size_t declined(std::string_view pass) const;

  std::vector<std::string> warnings() const;

 private:
  friend RewriteResult rewrite_file(const std::filesystem::path& input, const std::filesystem::path& output,
                                    const RewriteOptions& options);

  struct Impl;
  explicit RewriteResult(std::shared_ptr<const Impl> impl);

  std::shared_ptr<const Impl> impl_;
};

}  // namespace onnx_rewrite
