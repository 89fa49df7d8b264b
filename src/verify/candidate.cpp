#include "verify/candidate.h"

#include <algorithm>

namespace onnx_rewrite {

Candidate::Candidate(const Original& source, const LoadedModel& loaded, Promise promised,
                     ModelRunner::Fallback fallback, std::optional<size_t> only_trial)
    : original(source),
      promise(promised),
      runner(source.setup(), loaded, fallback, "the result"),
      paths_(*loaded.model),
      types_(*loaded.model) {
  for (size_t i = 0; i < original.trials().size(); ++i) {
    if (only_trial.value_or(i) == i && !(is_approximate() && original.trials()[i].is_degenerate))
      trials_.push_back(i);
  }
}

bool Candidate::is_approximate() const {
  return promise.fidelity == Fidelity::kLossy || original.setup().options.atol;
}

bool Candidate::is_fair(size_t trial) const {
  return !is_approximate() || !original.trials()[trial].is_far_fetched;
}

Bound Candidate::bound_for(const Value& originals, const Value& own, Fidelity tightest) const {
  const VerifyOptions& options = original.setup().options;
  Bound bound{promise.fidelity, original.paths().of(originals).arithmetic, options.atol, options.rtol};
  if (bound.fidelity == Fidelity::kLossy && paths_.of(own).has_float16) {
    bound.arithmetic = coarser(bound.arithmetic, ElementType::kFloat16);
  } else if (bound.fidelity > Fidelity::kRounding && promise.values != Promise::Values::kAltered) {
    bound.fidelity = Fidelity::kRounding;
  }
  // The CPU provider widens float16 at points that depend on the graph's structure.
  if (bound.arithmetic == ElementType::kFloat16) tightest = std::max(tightest, Fidelity::kRounding);
  bound.fidelity = std::max(bound.fidelity, tightest);
  return bound;
}

Bound Candidate::bound_for_output(size_t output, Fidelity tightest) const {
  return bound_for(original.output(output), *runner.model().graph().outputs()[output].value, tightest);
}

ProbedRun Candidate::run(IsolatedSession& session, size_t trial, const Feeds& further_feeds) {
  const Trial& reference = original.trials()[trial];
  const bool bridges = original.setup().options.bridges_types;
  Feeds feeds = bridges ? types_.narrow(reference.feeds) : reference.feeds;
  feeds.insert(further_feeds.begin(), further_feeds.end());
  std::vector<RunValue> outputs = session.run(feeds, original.time_for(reference));
  std::vector<RunValue> probes(outputs.begin() + std::ssize(reference.outputs), outputs.end());
  outputs.resize(reference.outputs.size());
  for (size_t i = 0; bridges && i < outputs.size(); ++i)
    outputs[i] = types_.widen(original.interface().outputs()[i], outputs[i], reference.outputs[i]);
  return {std::move(outputs), std::move(probes)};
}

}  // namespace onnx_rewrite
