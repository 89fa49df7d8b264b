// Runs the original, and then any number of candidates on the same inputs. Only one model is in the runtime
// at a time.
#pragma once

#include <memory>

#include "verify/candidate.h"
#include "verify/verification.h"

namespace onnx_rewrite {

class Verifier {
 public:
  /// `candidate` tells which sizes are pinned, and `edits` what else differs. Throws an input error if the
  /// original cannot run or is not deterministic.
  Verifier(Runtime runtime, LoadedModel original, const Model& candidate, const VerifyOptions& options,
           InterfaceMap edits = {});

  /// Passed, or a mismatch. Throws an input error if nothing could be verified.
  Verification verify(const LoadedModel& candidate, Promise promise,
                      ModelRunner::Fallback fallback = ModelRunner::Fallback::kNone) const;

  /// Whether another candidate fails in the run that `mismatch` is about.
  bool fails_likewise(const LoadedModel& candidate, Promise promise, const Verification& mismatch) const;

 private:
  std::unique_ptr<const Original> original_;
};

}  // namespace onnx_rewrite
