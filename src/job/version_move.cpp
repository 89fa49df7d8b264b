#include "job/version_move.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "fail.h"
#include "io/ir_needs.h"
#include "io/proto/schemas.h"
#include "job/target_standing.h"
#include "passes/convert/opset/options.h"
#include "passes/pipeline.h"
#include "target/wanted_opsets.h"

namespace onnx_rewrite {
namespace {

bool may_convert(const RewriteRequest& request) {
  const Pass* pass = &pass_named(kConvertOpset);
  const PassOptions& options = request.pass_options;
  return options.target && !options.skipped_rules.contains(kConvertOpset) &&
         std::ranges::count(options.unmentioned, pass) + std::ranges::count(request.passes, pass) > 0;
}

/// The nodes that order uploads may be ones that the target has only at other opsets.
bool lowering_wants_other_opset(const RewrittenModel& result) {
  return leaves_a_race(result) || lowering_has(result, [](const PassReport& report) {
           return std::ranges::count(report.declined, kOpsetCode, &Remark::code) > 0;
         });
}

class VersionSearch {
 public:
  VersionSearch(RewrittenModel& result, RewriteRequest& request)
      : result_(result),
        request_(request),
        profile_(*request.pass_options.target),
        given_(request.pass_options.get<VersionOptions>()),
        first_opset_(result.loaded.model->graph().opset()),
        first_ir_version_(result.loaded.model->header().ir_version) {}

  std::optional<std::string> run() {
    note_candidates(result_);
    if (is_too_new(first_ir_version_)) candidates_.insert(first_opset_);
    if (candidates_.empty()) return std::nullopt;
    const Standing first = best_ = standing_of(result_, request_);
    const bool lowered_any =
        lowering_has(result_, [](const PassReport& report) { return !report.applied.empty(); });
    while ((best_.blames_version || lowering_wants_other_opset(result_)) && !candidates_.empty()) {
      const int64_t nearest =
          std::ranges::min(candidates_, {}, [&](int64_t each) { return std::abs(each - first_opset_); });
      candidates_.erase(nearest);
      if (!tried_.insert(nearest).second || attempt(nearest, /*converts_last=*/false)) continue;
      // One lowering can hide from another what it needs to know, such as the range of an index.
      if (lowered_any) attempt(nearest, /*converts_last=*/true);
    }
    return best_.beats(first) ? std::optional(sentence(first)) : std::nullopt;
  }

 private:
  bool is_too_new(int64_t ir_version) const {
    const Limit<int64_t>& newest = profile_.limits.max_ir_version;
    return !given_.ir_version && newest && ir_version > newest->value;
  }

  void note_candidates(const RewrittenModel& result) {
    if (given_.opset) return;
    std::set<int64_t> wanted = wanted_opsets(*result.loaded.model, profile_);
    if (lowering_wants_other_opset(result)) wanted.insert(broadest_opset(profile_));
    for (const int64_t opset : wanted) {
      if (opset >= kOldestOpset && !is_newer_than_onnx("", opset) && opset != first_opset_)
        candidates_.insert(opset);
    }
  }

  /// Returns whether the result is the best so far.
  bool attempt(int64_t opset, bool converts_last) {
    VersionOptions versions = given_;
    if (opset != first_opset_) versions.opset = opset;
    // Going down, the IR version follows by itself.
    if (is_too_new(opset < first_opset_ ? ir_version_of_opset(opset) : first_ir_version_))
      versions.ir_version = profile_.limits.max_ir_version->value;
    RewriteRequest request = request_;
    turn_on(request, &pass_named(kConvertOpset));
    request.pass_options.edit<VersionOptions>() = versions;
    request.converts_last = converts_last;
    try {
      RewrittenModel moved = load_rewritten(result_.loaded.files.model, request, request.passes);
      note_candidates(moved);
      const Standing standing = standing_of(moved, request);
      if (!standing.beats(best_)) return false;
      best_ = standing;
      result_ = std::move(moved);
      request_ = std::move(request);
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnreadableInput) throw;
      return false;  // A node cannot follow, and the finding stays.
    }
  }

  std::string sentence(const Standing& first) const {
    const Model& model = *result_.loaded.model;
    const std::string move =
        model.graph().opset() == first_opset_
            ? fmt::format("IR version {} to {}", first_ir_version_, model.header().ir_version)
            : fmt::format("opset {} to {}", first_opset_, model.graph().opset());
    const std::string gain = first.loads ? fmt::format("rejects {} of its nodes in place of {}",
                                                       best_.nodes.total, first.nodes.total)
                                         : "can load it";
    return fmt::format("moved the model from {}, where {} {}. Pass --no-convert-opset to keep its versions",
                       move, profile_.name, gain);
  }

  RewrittenModel& result_;
  RewriteRequest& request_;
  const Profile& profile_;
  VersionOptions given_;
  int64_t first_opset_;
  int64_t first_ir_version_;
  Standing best_;
  std::set<int64_t> candidates_;
  std::set<int64_t> tried_;
};

}  // namespace

std::optional<std::string> move_for_target(RewrittenModel& result, RewriteRequest& request) {
  inline_for_uploads(result, request);
  std::optional<std::string> move =
      may_convert(request) ? VersionSearch(result, request).run() : std::nullopt;
  if (move) inline_for_uploads(result, request);  // The move may have brought a race.
  fold_what_is_left(result, request);
  return move;
}

}  // namespace onnx_rewrite
