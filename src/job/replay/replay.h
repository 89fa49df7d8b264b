// Runs a rewrite again from the file with only its first steps, to find the step that breaks the result.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "job/rewritten_model.h"

namespace onnx_rewrite {

/// A patch, or all that a rule does to the whole model.
struct RewriteStep {
  const Pass* pass = nullptr;
  std::string rule;
  std::string node;  ///< The fields from here on are empty for an edit of the whole model.
  std::string id;
  std::string kind;
};

/// The same in each run that makes the patch.
std::string id_of(const Patch& patch);

/// The same for patches of one rule on nodes whose neighbours look alike.
std::string kind_of(const Patch& patch);

class Replay {
 public:
  /// Runs the request once, to list its steps.
  Replay(InputFilePtr input, RewriteRequest request);

  /// The edits of the whole model, and then the patches in their order.
  const std::vector<RewriteStep>& steps() const { return steps_; }

  /// Bisects for a step that turns a good model into a bad one, given that the whole result is bad. Nothing
  /// if the model is bad without any step.
  std::optional<RewriteStep> find_culprit(const std::function<bool(const RewrittenModel&)>& is_bad) const;

 private:
  RewrittenModel run_first(size_t count) const;

  InputFilePtr input_;
  RewriteRequest request_;
  std::vector<RewriteStep> steps_;
};

}  // namespace onnx_rewrite
