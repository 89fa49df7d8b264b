#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/loader.h"
#include "io/probes/probes.h"
#include "runtime/isolated_session.h"
#include "verify/options.h"
#include "verify/random_operators.h"

namespace onnx_rewrite {

std::vector<std::string> output_names(const Model& model);

/// Opens sessions of one model. A session gives all its outputs, and then the probes.
/// Throws `RuntimeFailure` if the runtime objects to the model.
class ModelRunner {
 public:
  /// Whether a copy may stand in for files that the runtime refuses. Not for those that we wrote.
  /// One has to if the model was edited after its load.
  enum class Fallback { kCopy, kNone, kAlwaysCopy };

  struct Setup {
    Runtime runtime;
    VerifyOptions options;
    Seeding seeding;
  };

  /// Seeds the random operators of `loaded`, which has to outlive this, as `setup` has. `role` is what the
  /// progress line calls the model.
  ModelRunner(const Setup& setup, const LoadedModel& loaded, Fallback fallback, std::string_view role);

  const Model& model() const { return *loaded_.model; }

  /// From the model's own files where the runtime can, and else from a scratch copy.
  IsolatedSession open(Optimizer optimizer) const;

  /// `purpose` goes into the progress line.
  IsolatedSession open(const ProbedModel& probed, std::string_view purpose,
                       Optimizer optimizer = Optimizer::kOff) const;

 private:
  IsolatedSession open_file(const std::filesystem::path& path, Optimizer optimizer,
                            std::span<const std::string> probes, std::string_view purpose) const;

  const Setup& setup_;
  const LoadedModel& loaded_;
  Fallback fallback_;
  std::string_view role_;
};

}  // namespace onnx_rewrite
