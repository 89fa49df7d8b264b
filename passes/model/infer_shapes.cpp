// Writes what the shape analysis knows as value_info, in place of what the exporter left there.
#include "interface/value_info.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace {

void infer_shapes(std::unique_ptr<Model>& model, const PassOptions& /*options*/, PassReport& report) {
  update_value_info(*model, ValueInfoScope::kEveryValue, report);
}

}  // namespace

Pass infer_shapes_pass() {
  return {.name = "infer-shapes",
          .summary = "State the type and shape of every value",
          .phase = Phase::kAnnotate,
          .rewrite_model = infer_shapes,
          .states_shapes = true};
}

}  // namespace onnx_rewrite
