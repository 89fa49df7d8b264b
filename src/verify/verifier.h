// Runs the original once, and then any number of candidates on the same inputs. Only one model is in the
// runtime at a time.
#pragma once

#include <string>
#include <vector>

#include "io/loader.h"
#include "verify/compare.h"
#include "verify/interface_bridge.h"
#include "verify/options.h"
#include "verify/reference.h"
#include "verify/type_bridge.h"
#include "verify/verification.h"

namespace onnx_rewrite {

class Verifier {
 public:
  /// `candidate` tells which sizes are pinned, and `edits` what else differs. Throws an input error if the
  /// original cannot run or is not deterministic.
  Verifier(Runtime runtime, const LoadedModel& original, const Model& candidate, VerifyOptions options,
           const InterfaceMap& edits = {});

  /// `fidelity` is what the candidate promises.
  Verification check(const LoadedModel& candidate, Fidelity fidelity,
                     ModelRunner::Fallback fallback = ModelRunner::Fallback::kNone) const;

 private:
  void run_original(const LoadedModel& original, const Interface& interface, const InterfaceMap& edits);
  void require_deterministic(const RunModel& original) const;
  std::string interface_fault(const Model& candidate) const;
  std::string run_candidate(ModelRunner& candidate, TypeBridge& bridge, const Bound& bound,
                            Verification& verification) const;

  Runtime runtime_;
  VerifyOptions options_;
  Seeding seeding_;
  ElementType arithmetic_;
  InterfaceBridge interface_bridge_;
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  Reference reference_;
};

}  // namespace onnx_rewrite
