// The public interface, in terms of src/job.
#include "onnx_rewrite/rewrite.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "fail.h"
#include "job/pass_choice.h"
#include "job/rewrite_job.h"
#include "passes/pipeline.h"

namespace onnx_rewrite {
namespace {

int64_t at_least(int64_t least, int64_t value, std::string_view setter) {
  if (value < least) fail(ErrorKind::kUsage, "{}: {} is too small. The least is {}", setter, value, least);
  return value;
}

size_t count_remarks(const PipelineReport& pipeline, std::string_view pass,
                     std::vector<Remark> PassReport::* remarks) {
  const auto entry = std::ranges::find(pipeline.passes, &pass_named(pass), &PassReport::pass);
  return entry == pipeline.passes.end() ? 0 : ((*entry).*remarks).size();
}

}  // namespace

struct RewriteOptions::Impl {
  RewriteRequest request;  ///< Without its paths and passes.
  PassChoice choice;

  /// `flag` is a literal.
  PassOptions& options_for(std::string_view pass, std::string_view flag) {
    choice.given_options[flag] = &pass_named(pass);
    return request.pass_options;
  }
};

RewriteOptions::RewriteOptions() : impl_(std::make_unique<Impl>()) {}

RewriteOptions::RewriteOptions(const RewriteOptions& other) : impl_(std::make_unique<Impl>(*other.impl_)) {}

RewriteOptions& RewriteOptions::operator=(const RewriteOptions& other) {
  if (this != &other) *impl_ = *other.impl_;
  return *this;
}

RewriteOptions::~RewriteOptions() = default;

RewriteOptions& RewriteOptions::enable(std::string_view pass) {
  impl_->choice.toggled[&pass_named(pass)] = true;
  return *this;
}

RewriteOptions& RewriteOptions::disable(std::string_view pass) {
  impl_->choice.toggled[&pass_named(pass)] = false;
  return *this;
}

RewriteOptions& RewriteOptions::optimize(bool on) {
  impl_->choice.optimize = on;
  return *this;
}

RewriteOptions& RewriteOptions::verify(bool on) {
  impl_->request.verify = on ? std::optional(VerifyOptions()) : std::nullopt;
  return *this;
}

RewriteOptions& RewriteOptions::input_shape(std::string_view input, const std::vector<int64_t>& dims) {
  for (const int64_t size : dims) at_least(-1, size, "input_shape");
  impl_->request.pins.input_shapes.emplace_back(input, dims);
  return *this;
}

RewriteOptions& RewriteOptions::dim(std::string_view name, int64_t size) {
  impl_->request.pins.symbols.emplace_back(name, at_least(0, size, "dim"));
  return *this;
}

RewriteOptions& RewriteOptions::max_outputs(int64_t count) {
  impl_->options_for("split-tree", "max-outputs").max_outputs = at_least(2, count, "max_outputs");
  return *this;
}

RewriteOptions& RewriteOptions::max_inputs(int64_t count) {
  impl_->options_for("input-tree", "max-inputs").max_inputs = at_least(2, count, "max_inputs");
  return *this;
}

RewriteOptions& RewriteOptions::fold_limit(uint64_t bytes) {
  impl_->options_for("fold-constants", "fold-limit").fold_limit = bytes;
  return *this;
}

RewriteOptions& RewriteOptions::assume_range(std::string_view input, int64_t least, int64_t most) {
  at_least(least, most, "assume_range");
  impl_->options_for("narrow-int64", "assume-range")
      .assumed_ranges.push_back({std::string(input), least, most});
  return *this;
}

struct RewriteResult::Impl : RewriteReport {};

RewriteResult::RewriteResult(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

bool RewriteResult::changed() const { return impl_->pipeline.changed(); }

bool RewriteResult::meets_limits() const { return impl_->pipeline.meets_limits(); }

bool RewriteResult::verified() const {
  return impl_->verification && impl_->verification->status == Verification::Status::kPassed;
}

size_t RewriteResult::nodes_before() const { return impl_->before->statistics.nodes; }

size_t RewriteResult::nodes_after() const { return impl_->after->statistics.nodes; }

size_t RewriteResult::applied(std::string_view pass) const {
  return count_remarks(impl_->pipeline, pass, &PassReport::applied);
}

size_t RewriteResult::declined(std::string_view pass) const {
  return count_remarks(impl_->pipeline, pass, &PassReport::declined);
}

std::vector<std::string> RewriteResult::warnings() const {
  std::vector<std::string> all = impl_->warnings;
  if (impl_->verification) std::ranges::copy(impl_->verification->warnings, std::back_inserter(all));
  return all;
}

RewriteResult rewrite_file(const std::filesystem::path& input, const std::filesystem::path& output,
                           const RewriteOptions& options) {
  if (input.empty() || output.empty())
    fail(ErrorKind::kUsage, "a path is empty. Name an input and an output");
  RewriteRequest request = options.impl_->request;
  request.input = input;
  request.save.path = output;
  request.passes = options.impl_->choice.passes();
  auto report = std::make_shared<RewriteResult::Impl>();
  report->warnings = options.impl_->choice.warnings();
  static std::mutex one_job;  // A test load forks, and must not copy a lock that another job holds.
  const std::scoped_lock lock(one_job);
  run_rewrite(request, *report);
  return RewriteResult(std::move(report));
}

}  // namespace onnx_rewrite
