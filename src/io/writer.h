#pragma once

#include <memory>
#include <vector>

#include "io/file/output_file.h"
#include "io/save/plan.h"

namespace onnx_rewrite {

/// An output that is on the disk, but not yet at its path. It vanishes unless it is published.
class StagedOutput {
 public:
  StagedOutput(const OutputPlan& plan, const ProgressSink& progress);

  void publish();

 private:
  std::vector<std::unique_ptr<OutputFile>> files_;
};

}  // namespace onnx_rewrite
