#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/loader.h"
#include "io/writer.h"
#include "runtime/session.h"
#include "verify/random_operators.h"

namespace onnx_rewrite {

std::vector<std::string> output_names(const Model& model);

/// Runs a model from its own files where the runtime can, and else from a scratch copy.
/// Throws `RuntimeFailure` if the runtime objects to the model or the inputs.
class ModelRunner {
 public:
  /// Whether a copy may stand in for files that the runtime refuses. Not for those that we wrote.
  /// One has to if the model was edited after its load.
  enum class Fallback { kCopy, kNone, kAlwaysCopy };

  /// Seeds the random operators of `loaded`.
  ModelRunner(Runtime runtime, const LoadedModel& loaded, const Seeding& seeding, Fallback fallback);

  /// All outputs. The same feeds give the same random numbers every time.
  std::vector<RunValue> run(const Feeds& feeds);

 private:
  void open_copy(const LoadedModel& loaded);

  Runtime runtime_;
  std::vector<std::string> outputs_;
  bool is_random_;
  std::optional<ScratchModel> copy_;
  std::filesystem::path path_;
  std::optional<Session> session_;
};

}  // namespace onnx_rewrite
