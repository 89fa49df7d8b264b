// One model's way through load, passes, check, verification and write.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/cost.h"
#include "analysis/statistics.h"
#include "interface/pins.h"
#include "io/encoded_model.h"
#include "io/save/options.h"
#include "rewrite/report.h"
#include "runtime/runtime.h"
#include "target/check.h"
#include "verify/options.h"
#include "verify/verification.h"

namespace onnx_rewrite {

struct Settings;

struct RewriteRequest {
  std::filesystem::path input;
  Pins pins;
  std::vector<const Pass*> passes;
  PassOptions pass_options;
  bool converts_last = false;  ///< The other passes also run before the opset changes.
  CheckDepth check = CheckDepth::kStructure;
  SaveOptions save;                            ///< A dry run may leave the path empty.
  std::vector<std::filesystem::path> reports;  ///< Files that the caller will write, and no data file may be.
  bool dry_run = false;
  std::optional<VerifyOptions> verify;
  /// What it was resolved from, which owns the target's profile. "fix:" hints add their flags to these.
  std::shared_ptr<const Settings> settings;
};

struct ModelFigures {
  Statistics statistics;
  uint64_t bytes = 0;  ///< With its data files.
  std::optional<Cost>
      cost;  ///< It takes the shapes of all values, so it is left out where no report shows it.
};

struct WrittenFile {
  std::filesystem::path path;
  uint64_t bytes = 0;
};

struct StageTime {
  std::string_view stage;
  double seconds = 0;
};

/// Filled in as the job goes, so that it tells how far a failed one got.
struct RewriteReport {
  std::optional<ModelFigures> before;
  std::optional<ModelFigures> after;
  std::vector<PinnedInput> pinned;
  PipelineReport pipeline;
  std::optional<Verification> verification;  ///< Nothing unless it was asked for.
  std::optional<TargetReport> target;        ///< Likewise.
  std::vector<WrittenFile> written;
  std::vector<StageTime> timings;
  std::vector<std::string> warnings;
};

struct JobObserver {
  std::function<void(const StageTime&)> stage_done = [](const StageTime&) {};
  std::function<void(uint64_t, uint64_t)> bytes_written = [](uint64_t /*done*/, uint64_t /*total*/) {};
};

/// Throws `Error`, and then has left the output as it was.
void run_rewrite(const RewriteRequest& request, RewriteReport& report, const JobObserver& observer = {});

}  // namespace onnx_rewrite
