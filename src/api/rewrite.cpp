// The public interface, in terms of src/job.
#include "onnx_rewrite/rewrite.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "fail.h"
#include "job/settings/settings.h"
#include "passes/pipeline.h"

namespace onnx_rewrite {
namespace {

size_t count_remarks(const PipelineReport& pipeline, std::string_view pass,
                     std::vector<Remark> PassReport::* remarks) {
  const auto entry = std::ranges::find(pipeline.passes, &pass_named(pass), &PassReport::pass);
  return entry == pipeline.passes.end() ? 0 : ((*entry).*remarks).size();
}

}  // namespace

struct RewriteOptions::Impl : Settings {};

RewriteOptions::RewriteOptions() : impl_(std::make_unique<Impl>()) {}

RewriteOptions::RewriteOptions(const RewriteOptions& other) : impl_(std::make_unique<Impl>(*other.impl_)) {}

RewriteOptions& RewriteOptions::operator=(const RewriteOptions& other) {
  if (this != &other) *impl_ = *other.impl_;
  return *this;
}

RewriteOptions::~RewriteOptions() = default;

RewriteOptions& RewriteOptions::set(std::string_view option, std::string_view value) {
  Settings changed = *impl_;  // A value that is refused leaves no trace.
  check_value(changed.set(option, std::string(value)), std::string(value));
  impl_->given = std::move(changed.given);
  return *this;
}

RewriteOptions& RewriteOptions::set(std::string_view flag) {
  const Option* option = find_option(flag, kForRewrite).option;
  if (option && !option->is_flag())
    fail(ErrorKind::kUsage, "--{} takes a value of the form {}", option->name, option->placeholder);
  return set(flag, "true");
}

RewriteOptions& RewriteOptions::enable(std::string_view pass) { return set(pass_named(pass).name); }

RewriteOptions& RewriteOptions::disable(std::string_view pass) {
  return set(fmt::format("no-{}", pass_named(pass).name));
}

RewriteOptions& RewriteOptions::optimize(bool on) { return set("optimize", fmt::to_string(on)); }

RewriteOptions& RewriteOptions::verify(bool on) { return set("verify", fmt::to_string(on)); }

RewriteOptions& RewriteOptions::input_shape(std::string_view input, const std::vector<int64_t>& dims) {
  const std::string name = input.empty() ? "" : fmt::format("'{}':", input);
  return set("input-shape", fmt::format("{}[{}]", name, fmt::join(dims, ",")));
}

RewriteOptions& RewriteOptions::dim(std::string_view name, int64_t size) {
  return set("dim", fmt::format("{}={}", name, size));
}

RewriteOptions& RewriteOptions::max_outputs(int64_t count) {
  return set("max-outputs", fmt::to_string(count));
}

RewriteOptions& RewriteOptions::max_inputs(int64_t count) { return set("max-inputs", fmt::to_string(count)); }

RewriteOptions& RewriteOptions::fold_limit(uint64_t bytes) {
  constexpr uint64_t kNoLimit = uint64_t{1} << 59U;  // The flag refuses UINT64_MAX, which means the same.
  return set("fold-limit", fmt::to_string(std::min(bytes, kNoLimit)));
}

RewriteOptions& RewriteOptions::assume_range(std::string_view input, int64_t least, int64_t most) {
  return set("assume-range", fmt::format("{}:{},{}", input, least, most));
}

struct RewriteResult::Impl : RewriteReport {
  bool is_accepted = false;
};

RewriteResult::RewriteResult(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

bool RewriteResult::changed() const { return impl_->pipeline.changed(); }

bool RewriteResult::meets_limits() const { return impl_->is_accepted; }

bool RewriteResult::verified() const {
  return impl_->verification && impl_->verification->status == Verification::Status::kPassed;
}

TargetVerdict RewriteResult::target_verdict() const {
  if (!impl_->target) return TargetVerdict::kNoTarget;
  if (impl_->target->has(Severity::kFails)) return TargetVerdict::kFails;
  return impl_->target->has(Severity::kFallsBack) ? TargetVerdict::kFallsBack : TargetVerdict::kRuns;
}

std::vector<TargetFinding> RewriteResult::target_findings() const {
  std::vector<TargetFinding> findings;
  if (!impl_->target) return findings;
  std::ranges::transform(impl_->target->findings, std::back_inserter(findings), [](const Finding& each) {
    return TargetFinding{std::string(severity_name(each.basis.severity)), each.code, each.detail, each.count,
                         each.fix};
  });
  return findings;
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
  static std::mutex one_job;  // A trial load forks, and must not copy a lock that another job holds.
  const std::scoped_lock lock(one_job);
  ResolvedSettings settings;
  resolve(*options.impl_, settings);
  RewriteRequest& request = settings.request;
  if (input.empty() || (output.empty() && !request.dry_run))
    fail(ErrorKind::kUsage, "a path is empty. Name an input and an output");
  request.input = input;
  request.save.path = output;
  auto report = std::make_shared<RewriteResult::Impl>();
  report->warnings = settings.warnings;
  if (!std::exchange(request.reports, {}).empty())
    report->warnings.emplace_back("--report has no effect, since only the program writes reports");
  run_rewrite(request, *report);
  report->is_accepted = settings.accepts(*report);
  return RewriteResult(std::move(report));
}

}  // namespace onnx_rewrite
