// A library of one custom operator, test.Counter. It adds its scalar input to a total that it keeps between
// runs, and so is deterministic only on zero.
#define ORT_API_MANUAL_INIT
#include <onnxruntime_lite_custom_op.h>

namespace {

void count(const Ort::Custom::Tensor<float>& step, Ort::Custom::Tensor<float>& result) {
  static float total = 0;
  total += *step.Data();
  *result.Allocate({}) = total;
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
