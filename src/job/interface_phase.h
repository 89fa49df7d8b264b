// The first phase of a job: the edits that the user named, and the changes of fixed sizes.
#pragma once

#include <memory>
#include <vector>

#include "interface/interface_map.h"
#include "job/rewrite_job.h"

namespace onnx_rewrite {

struct InterfacePhase {
  /// The request, with the new names wherever a pin, a range or a test shape has one from before `--rename`.
  RewriteRequest request;
  InterfaceMap map;
  PassReport report;
};

/// It follows the request's options and not its list of passes, so a run with fewer passes has the same
/// interface.
InterfacePhase edit_interface(std::unique_ptr<Model>& model, const RewriteRequest& request);

/// The same without the changes of fixed sizes.
InterfacePhase edit_named_values(std::unique_ptr<Model>& model, const RewriteRequest& request);

/// Lists the inputs whose fixed sizes have changed among the pinned ones.
void add_resized_inputs(const Model& model, const InterfaceMap& map, std::vector<PinnedInput>& pinned);

/// Adds the phase's report to the pipeline's, and suggests `--freeze-defaults` where it would help.
void report_interface(const PassReport& edits, const Model& result, PipelineReport& pipeline);

}  // namespace onnx_rewrite
