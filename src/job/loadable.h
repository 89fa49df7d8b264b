// Whether other software still loads the result. A fault that the input has too does not count.
#pragma once

#include <filesystem>

#include "io/loader.h"
#include "job/load_risk.h"
#include "runtime/trial_load.h"

namespace onnx_rewrite {

/// ONNX's strict inference, where there is a risk. Throws, or warns if it only lacks a foreign operator.
void try_inference(const LoadedModel& rewritten, const LoadRisk& risk, RewriteReport& report);

/// Loads the input in ONNX Runtime, from its own files or else as repaired.
TrialLoad try_input(const Runtime& runtime, const SourceFiles& input, Optimizer optimizer);

/// Loads the file `result` in ONNX Runtime. Throws if an exposed branch prevents that, and warns of any other
/// failure: a fault of that runtime's optimizer leaves the model right for every other back end.
void try_loading(const Runtime& runtime, const SourceFiles& input, const std::filesystem::path& result,
                 const LoadRisk& risk, RewriteReport& report);

}  // namespace onnx_rewrite
