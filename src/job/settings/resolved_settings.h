#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/rewrite_job.h"
#include "job/settings/pass_choice.h"

namespace onnx_rewrite {

/// A file that an option names as an input.
struct OptionFile {
  std::string_view option;
  std::filesystem::path path;
};

/// What the flags, the config files and the target's profile come to.
struct ResolvedSettings {
  RewriteRequest request;  ///< Without the paths of the models.
  PassChoice choice;
  std::optional<std::string> target;  ///< As it was given.
  VerifyOptions verify_options;
  bool verify = false;
  bool trusts_names = false;
  bool full_check = false;
  bool skip_check = false;
  bool fail_on_fallback = false;
  bool fail_if_changed = false;

  // What the program prints.
  bool quiet = false;
  bool verbose = false;
  bool explain = false;
  bool shows_text = false;

  std::vector<OptionFile> input_files;
  std::vector<std::string> warnings;  ///< About options that have no effect, or a surprising one.

  // Whether the program may exit 0.
  bool accepts(const TargetReport& report) const {
    return !report.has(Severity::kFails) && !(fail_on_fallback && report.has(Severity::kFallsBack));
  }
  std::vector<Remark> unmet_limits(const PassReport& report) const {
    return report.unmet_limits(choice.by_user(*report.pass).has_value());
  }
  bool accepts(const RewriteReport& report) const {
    const auto meets_limit = [this](const PassReport& pass) { return unmet_limits(pass).empty(); };
    return std::ranges::all_of(report.pipeline.passes, meets_limit) &&
           !(fail_if_changed && report.pipeline.changed()) && (!report.target || accepts(*report.target));
  }
};

}  // namespace onnx_rewrite
