#include "job/loadable.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <string>

#include "fail.h"
#include "io/writer.h"
#include "runtime/session.h"

namespace onnx_rewrite {
namespace {

/// A runtime reads every weight as it loads, so a larger model gets only ONNX's inference.
constexpr uint64_t kMostBytesToTry = uint64_t{64} << 20;

using Fault = std::optional<std::string>;

bool has_fired(const PipelineReport& pipeline, bool Pass::* trait) {
  return std::ranges::any_of(
      pipeline.passes, [&](const PassReport& entry) { return entry.pass->*trait && !entry.applied.empty(); });
}

Fault inference_fault(const LoadedModel& loaded) {
  return encode_model(*loaded.model, CheckDepth::kFull).fault.get();
}

/// ONNX's inference does not see the constants around a subgraph, and the runtime's does.
Fault runtime_fault(const Runtime& runtime, const LoadedModel& loaded) {
  const ScratchModel copy(encode_model(*loaded.model, CheckDepth::kNone), loaded.files);
  try {
    Session::from_file(runtime, copy.path());
  } catch (const RuntimeFailure& failure) {
    return failure.what();
  }
  return std::nullopt;
}

Fault new_fault(const LoadedModel& rewritten, const std::function<Fault(const LoadedModel&)>& fault_of) {
  Fault fault = fault_of(rewritten);
  return fault && !fault_of(load_model(rewritten.files.model)) ? fault : std::nullopt;
}

}  // namespace

void require_loadable(const LoadedModel& rewritten, const RewriteRequest& request,
                      const RewriteReport& report) {
  if (request.check == CheckDepth::kNone) return;
  const bool is_pinned = !report.pinned.empty();
  const bool is_stated = is_pinned || has_fired(report.pipeline, &Pass::states_shapes);
  const bool is_known_better = is_stated || has_fired(report.pipeline, &Pass::reveals_shapes);
  const bool branches_at_risk = is_known_better && has_nested_graphs(*rewritten.model);
  const bool can_try = branches_at_risk && rewritten.files.total_size() <= kMostBytesToTry;

  Fault fault;
  if (is_stated || (branches_at_risk && !can_try)) fault = new_fault(rewritten, inference_fault);
  if (!fault && can_try) {
    const Runtime runtime(request.pass_options.runtime);
    fault = new_fault(rewritten, std::bind_front(runtime_fault, runtime));
  }
  if (!fault) return;
  if (is_pinned) {
    fail(ErrorKind::kUsage,
         "with these sizes the model would not load: {}. -O removes branches that cannot run. Or pin other "
         "sizes "
         "or fewer, or pass --skip-check",
         *fault);
  }
  fail(ErrorKind::kBadResult,
       "with more of its shapes known the model would not load: {}. {}, and please report it", *fault,
       is_stated ? "Leave out --infer-shapes" : "Pass --no-fold-constants --no-simplify");
}

}  // namespace onnx_rewrite
