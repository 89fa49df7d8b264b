// Whether other software still loads the result. A fault that the input has too does not count.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/rewritten_model.h"
#include "runtime/test_load.h"

namespace onnx_rewrite {

/// Looks for a known bug of ONNX Runtime, then at ONNX's strict inference, and then makes a test load.
class LoadCheck {
 public:
  /// `result` decides which of them are worth their time, for itself and for the replays that follow.
  LoadCheck(const RewrittenModel& result, const RewriteRequest& request);

  std::optional<Refusal> find_fault(const RewrittenModel& candidate);

  /// Whether both load with the optimizer off. Throws an environment error if that cannot be tried.
  bool loads_input_and(const EncodedModel& result, const SourceFiles& files);

  bool has_loaded() const { return has_loaded_; }
  const std::optional<std::string>& warning() const { return warning_; }
  const Runtime& runtime();

 private:
  std::optional<Refusal> find_new_race(const RewrittenModel& candidate);
  std::optional<Refusal> find_inference_fault(const Model& model);
  std::optional<Refusal> find_load_fault(const RewrittenModel& candidate);
  TestLoad load(const RewrittenModel& result, Optimizer optimizer, ExternalData storage);
  TestLoad load(const EncodedModel& model, const SourceFiles& files, Optimizer optimizer,
                ExternalData storage);
  TestLoad load_in_child(const std::vector<std::filesystem::path>& paths, Optimizer optimizer);
  bool input_loads(Optimizer optimizer);

  InputFilePtr input_;
  RuntimeOptions runtime_options_;
  RewriteRequest without_passes_;
  std::optional<bool> input_has_race_;
  ExternalData storage_;
  bool is_large_;
  bool infers_ = false;
  bool has_exposed_branches_ = false;
  bool has_loaded_ = false;
  bool is_input_known_to_load_ = false;
  std::optional<Optimizer> optimizer_;  // Nothing if there is no test load.
  std::optional<Runtime> runtime_;
  std::optional<std::string> warning_;
};

}  // namespace onnx_rewrite
