#include "job/rewrite_job.h"

#include <algorithm>
#include <iterator>

#include "fail.h"
#include "io/file/paths.h"
#include "io/writer.h"
#include "job/replay/cure_converted.h"
#include "job/rewritten_model.h"
#include "job/same_results.h"
#include "job/target_check.h"
#include "job/unknown_operators.h"
#include "job/validity.h"
#include "job/version_move.h"
#include "stopwatch.h"

namespace onnx_rewrite {
namespace {

class RewriteJob {
 public:
  RewriteJob(RewriteRequest request, RewriteReport& report, const JobObserver& observer)
      : request_(std::move(request)), report_(report), observer_(observer) {}

  void run() {
    if (request_.verify) report_.verification.emplace();
    validate(request_.save);
    [[maybe_unused]] const auto preparation =
        request_.check == CheckDepth::kNone ? std::future<void>() : prepare_checker();
    if (request_.verify) runtime();  // A missing library shows before the work.
    load_and_rewrite();
    const EncodedModel encoded = encode_model(*loaded_.model, request_.check);
    const OutputPlan plan = plan_output(encoded, loaded_.files, save_options());
    require_no_report_among(plan);
    warn(plan.warnings);
    const ModelFigures after{measure(*loaded_.model), plan.total_size(), cost_for_report(*loaded_.model)};
    if (!request_.pass_options.target) loaded_.model.reset();  // While the checker runs anyway.
    end_stage("encode");
    if (request_.pass_options.target) {
      encoded.fault.wait();  // Trying a fix may fork, and must not copy a lock that the checker holds.
      report_.target = check_with_hints(std::move(loaded_.model), loaded_.files.model, request_);
      end_stage("target");
    }
    // A file can be written while the checker runs, and still be dropped. What goes into a pipe cannot.
    if (!request_.dry_run && !is_stream(request_.save.path)) staged_ = write(plan);
    require_no_fault(encoded);
    report_.after = after;
    if (request_.verify) verify(encoded, plan);
    if (!request_.dry_run) publish(plan, staged_ ? *std::move(staged_) : write(plan));
  }

 private:
  void end_stage(std::string_view stage) {
    observer_.stage_done(report_.timings.emplace_back(stage, stopwatch_.lap()));
  }

  void warn(const std::vector<std::string>& sentences) {
    std::ranges::copy(sentences, std::back_inserter(report_.warnings));
  }

  std::optional<Cost> cost_for_report(const Model& model) const {
    return request_.reports.empty() ? std::nullopt : std::optional(cost_of(model));
  }

  /// So that the figures before and after are for the same sizes.
  void note_cost_at_pinned_sizes() {
    if (request_.reports.empty() || request_.pins.empty()) return;
    RewriteRequest untouched = request_;
    untouched.check = CheckDepth::kNone;
    report_.before->cost = cost_of(*load_rewritten(loaded_.files.model, untouched, {}).loaded.model);
  }

  void note_what_is_unknown(const Model& model) {
    warn(notes_on_newer_versions(model));
    if (request_.check != CheckDepth::kNone) operators_.emplace(model);
    if (std::ranges::none_of(request_.passes, [](const Pass* pass) { return is_opt_in(*pass); })) return;
    if (const std::optional<std::string> note = note_on_newer_operators(model)) warn({*note});
  }

  void load_and_rewrite() {
    const auto note_input = [&](const LoadedModel& loaded) {
      report_.before = {measure(*loaded.model), loaded.files.total_size(), cost_for_report(*loaded.model)};
      note_what_is_unknown(*loaded.model);
      end_stage("load");
    };
    RewrittenModel rewritten =
        load_rewritten(open_model(request_.input), request_, request_.passes, note_input);
    const bool is_asked_for = asks_for_versions(request_);
    const std::optional<std::string> move = move_for_target(rewritten, request_);
    end_stage("passes");
    report_.pinned = rewritten.pinned;
    load_check_.emplace(rewritten, request_);
    if (cure_converted(rewritten, request_, *load_check_, is_asked_for) && move) warn({*move});
    if (load_check_->has_loaded()) end_stage("trial");  // The report's name for the test load.
    rewritten.pipeline.shapes.reset();                  // Writing needs the room.
    loaded_ = std::move(rewritten.loaded);
    report_.pipeline = std::move(rewritten.pipeline);
    note_cost_at_pinned_sizes();
    warn(summarize_flaws(loaded_.flaws));
    warn(rewritten.warnings);
    if (load_check_->warning()) warn({*load_check_->warning()});
    if (!report_.pipeline.settled) {
      report_.warnings.emplace_back(
          "the passes did not settle, so a second run may change the model further");
    }
  }

  void require_no_report_among(const OutputPlan& plan) const {
    for (const PlannedFile& file : plan.files) {
      const auto is_that_file = [&](const std::filesystem::path& report) {
        return is_same_entry(report, file.path);
      };
      if (request_.dry_run || std::ranges::none_of(request_.reports, is_that_file)) continue;
      fail(ErrorKind::kUsage, "--report: '{}' is a data file of the output. Name another file",
           file.path.string());
    }
  }

  void require_no_fault(const EncodedModel& encoded) {
    const std::optional<std::string>& fault = encoded.fault.get();
    if (operators_) warn(summarize_flaws(operators_->flaws()));
    end_stage("check");
    if (!fault) return;
    const LoadedModel input = load_model(loaded_.files.model);
    const std::optional<std::string> inherited = check_fault(*input.model, request_.check);
    if (!inherited) {
      fail(
          ErrorKind::kBadResult,
          "the result fails the ONNX check, though the input passes it: {}. That is a fault in onnx-rewrite, "
          "so please report it. Until it is mended, find the pass with --only and turn it off",
          *fault);
    }
    // Whoever asks for the full check wants more than a model that loads.
    if (request_.check == CheckDepth::kFull || !runtime_loads_both(encoded)) fail_check_of_input(*inherited);
    warn(
        {fmt::format("the model fails the ONNX check, before and after: {}. ONNX Runtime {} loads both, but "
                     "other runtimes may not",
                     *fault, runtime().version())});
  }

  bool runtime_loads_both(const EncodedModel& encoded) {
    try {
      return load_check_->loads_input_and(encoded, loaded_.files);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kEnvironment) throw;
      return false;
    }
  }

  const Runtime& runtime() { return runtime_ ? *runtime_ : runtime_.emplace(request_.pass_options.runtime); }

  /// Runs the very files that will be published, where they stand on their own.
  void verify(const EncodedModel& encoded, const OutputPlan& plan) {
    std::optional<ScratchModel> copy;
    const std::filesystem::path result =
        staged_ && plan.reused.empty() ? staged_->expose() : copy.emplace(encoded, loaded_.files).path();
    require_same_results(runtime(), loaded_.files, result, request_, report_);
    end_stage("verify");
  }

  /// A dry run without an output plans as if it rewrote in place.
  SaveOptions save_options() const {
    SaveOptions options = request_.save;
    if (options.path.empty())
      options.path = loaded_.files.model->is_from_stream() ? "out.onnx" : request_.input;
    return options;
  }

  StagedOutput write(const OutputPlan& plan) {
    const uint64_t total = plan.size_to_write();
    uint64_t done = 0;
    StagedOutput staged(plan, [&](uint64_t more) { observer_.bytes_written(done += more, total); });
    end_stage("write");
    return staged;
  }

  void publish(const OutputPlan& plan, StagedOutput staged) {
    loaded_.files.require_unchanged();
    const bool is_in_place =
        !loaded_.files.model->is_from_stream() && is_same_entry(request_.input, request_.save.path);
    // Another run, or a new export, may have come in since the load.
    staged.publish([&] {
      for (const InputFilePtr& file : plan.reused) file->require_still_at_path();
      if (is_in_place) loaded_.files.model->require_still_at_path();
    });
    for (const PlannedFile& file : plan.files) report_.written.push_back({file.path, file.content.size()});
    if (is_in_place) warn_of_unused_data(plan);
  }

  /// They are not deleted, since another model may share them.
  void warn_of_unused_data(const OutputPlan& plan) {
    std::vector<std::string> unused;
    for (const auto& entry : loaded_.files.data) {
      const InputFilePtr& file = entry.second;
      const auto replaces_it = [&](const PlannedFile& planned) {
        return is_same_entry(planned.path, file->path());
      };
      if (std::ranges::none_of(plan.files, replaces_it) && std::ranges::count(plan.reused, file) == 0) {
        unused.push_back(entry.first);
      }
    }
    if (unused.empty()) return;
    const std::string others =
        unused.size() > 1 ? fmt::format(" and {} more of its old data files", unused.size() - 1) : "";
    report_.warnings.push_back(fmt::format(
        "the model no longer uses '{}'{}. Delete what no other model needs", unused.front(), others));
  }

  RewriteRequest request_;  // A cure adds to it.
  RewriteReport& report_;
  const JobObserver& observer_;
  Stopwatch stopwatch_;
  LoadedModel loaded_;
  std::optional<OperatorCensus> operators_;
  std::optional<Runtime> runtime_;
  std::optional<StagedOutput> staged_;
  std::optional<LoadCheck> load_check_;
};

}  // namespace

void run_rewrite(const RewriteRequest& request, RewriteReport& report, const JobObserver& observer) {
  RewriteJob(request, report, observer).run();
}

}  // namespace onnx_rewrite
