// A library of one custom operator, test.Counter. It scales its scalar input by a count of the clock's ticks,
// and so is deterministic only on zero.
#define ORT_API_MANUAL_INIT
#include <onnxruntime_lite_custom_op.h>

#include <chrono>

namespace {

void count(const Ort::Custom::Tensor<float>& step, Ort::Custom::Tensor<float>& result) {
  const auto ticks = std::chrono::steady_clock::now().time_since_epoch().count();
  *result.Allocate({}) = *step.Data() * static_cast<float>(1 + (ticks % (1 << 23)));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the name that the runtime looks for.
extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  Ort::InitApi(base->GetApi(ORT_API_VERSION));
  static const std::unique_ptr<Ort::Custom::OrtLiteCustomOp> counter(
      Ort::Custom::CreateLiteCustomOp("Counter", "CPUExecutionProvider", count));
  Ort::CustomOpDomain domain("test");
  domain.Add(counter.get());
  return Ort::GetApi().AddCustomOpDomain(options, domain.release());
}
