#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "io/file/output_file.h"
#include "io/save/plan.h"

namespace onnx_rewrite {

/// An output that is on the disk, but not yet at its path. It vanishes unless it is published.
class StagedOutput {
 public:
  StagedOutput(const OutputPlan& plan, const ProgressSink& progress);

  /// Gathers the files under their final names in a hidden folder beside the target, where a runtime can
  /// load them. Returns the model's path there. Not for a stream.
  std::filesystem::path expose();

  /// `last_check` may throw to call it off. No other run replaces a data file between it and the renames.
  void publish(const std::function<void()>& last_check);

 private:
  std::unique_ptr<TemporaryPath> folder_;  // Outlives the files in it.
  std::vector<std::unique_ptr<OutputFile>> files_;
  bool has_data_files_;
};

/// A model in the temporary folder, for as long as this lives.
class ScratchModel {
 public:
  ScratchModel(const EncodedModel& model, const SourceFiles& source,
               ExternalData storage = ExternalData::kAuto);

  const std::filesystem::path& path() const { return path_; }

 private:
  std::unique_ptr<TemporaryPath> folder_;
  StagedOutput staged_;
  std::filesystem::path path_;
};

}  // namespace onnx_rewrite
