// What the driver and the job ask about the known bugs of ONNX Runtime.
#pragma once

#include "runtime_bugs/bugs.h"

namespace onnx_rewrite {

/// Why a runtime would refuse or miscompute the model after the patch, though every value keeps its meaning.
std::optional<Refusal> find_runtime_bug(const Patch& patch, const Pass& pass, Context& context);

/// The bugs that no single patch shows.
class GraphBugs {
 public:
  struct Repair {
    bool changed = false;
    std::optional<Refusal> fault;  ///< A bug that is left, and that the input does not run into.
  };

  /// `input` is the model before any edit.
  GraphBugs(Model& input, const PassOptions& options);

  Repair repair(Model& model, std::vector<std::string>& warnings) const;

 private:
  runtime_bugs::SkippedCasts casts_;
  runtime_bugs::PackedLayers layers_;
  const Profile* target_;
  std::vector<size_t> counts_before_;
};

}  // namespace onnx_rewrite
