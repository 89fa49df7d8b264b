// The other model's side of a verification.
#pragma once

#include <optional>
#include <vector>

#include "verify/compare.h"
#include "verify/original.h"
#include "verify/type_bridge.h"

namespace onnx_rewrite {

/// What a candidate is held to.
struct Promise {
  /// What has become of the inner values that keep their names.
  enum class Values {
    kKept,     ///< They mean what they meant, in float16 perhaps.
    kUnknown,  ///< Another tool, or a user's rule, may have given a name to something else.
    kAltered,  ///< A lossy pass has changed them on purpose.
  };

  Fidelity fidelity = Fidelity::kExact;
  Values values = Values::kKept;
  bool pins_on_purpose = true;  ///< The user asked for any size that it fixes.
};

class Candidate {
 public:
  /// With `only_trial`, the others are not run.
  Candidate(const Original& source, const LoadedModel& loaded, Promise promised,
            ModelRunner::Fallback fallback, std::optional<size_t> only_trial);

  /// The places of the original's trials that this model is tested on.
  const std::vector<size_t>& trials() const { return trials_; }

  /// Whether its outputs are held to their bounds there. Float16 and `--atol` are chosen for the values that
  /// a model expects, so on others each region only has to be right by itself.
  bool is_fair(size_t trial) const;

  /// By the types on the way to the two values, and no tighter than `tightest`.
  Bound bound_for(const Value& originals, const Value& own, Fidelity tightest) const;
  Bound bound_for_output(size_t output, Fidelity tightest) const;

  /// The outputs come in the original's types.
  ProbedRun run(IsolatedSession& session, size_t trial, const Feeds& further_feeds = {});

  const Paths& paths() const { return paths_; }
  std::vector<std::string> bridged() const { return types_.bridged(); }

  const Original& original;
  const Promise promise;
  const ModelRunner runner;

 private:
  bool is_approximate() const;

  Paths paths_;
  TypeBridge types_;
  std::vector<size_t> trials_;
};

}  // namespace onnx_rewrite
