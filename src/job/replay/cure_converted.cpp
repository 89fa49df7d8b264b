#include "job/replay/cure_converted.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "fail.h"
#include "job/replay/cure.h"
#include "passes/convert/opset/options.h"
#include "passes/pipeline.h"

namespace onnx_rewrite {
namespace {

/// Whether the runtime's complaint is only that it is older than the model.
bool is_about_versions(std::string_view complaint) {
  return absl::StrContains(complaint, "is till opset") ||
         absl::StrContains(complaint, "supported IR version");
}

}  // namespace

bool asks_for_versions(const RewriteRequest& request) {
  const auto& versions = request.pass_options.get<VersionOptions>();
  return versions.opset || versions.ir_version;
}

bool cure_converted(RewrittenModel& result, RewriteRequest& request, LoadCheck& check, bool asked_for) {
  const RewriteRequest uncured = request;
  cure(result, request, check);
  const auto report =
      std::ranges::find(result.pipeline.passes, &pass_named(kConvertOpset), &PassReport::pass);
  if (report == result.pipeline.passes.end() || report->declined.empty()) return true;
  if (!asked_for) return false;
  const std::string complaint(absl::StripPrefix(report->declined.front().detail, "after this rewrite, "));
  if (request.check != CheckDepth::kNone && !is_about_versions(complaint)) {
    fail(ErrorKind::kUnreadableInput,
         "after the conversion, {}. Choose another opset, or pass --skip-check to write it anyway",
         complaint);
  }
  request = uncured;
  result = load_rewritten(result.loaded.files.model, request, request.passes);
  result.warnings.push_back(is_about_versions(complaint)
                                ? "the result is newer than this ONNX Runtime reads, so it had no test load"
                                : complaint);
  return true;
}

}  // namespace onnx_rewrite
