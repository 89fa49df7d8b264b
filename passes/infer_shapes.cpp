// Writes what the shape analysis knows as value_info, in place of what the exporter left there.
#include "rewrite/restate.h"

namespace onnx_rewrite {

void infer_shapes(std::unique_ptr<Model>& model, PassReport& report) {
  restate_types(*model, Restate::kEveryValue, report);
}

}  // namespace onnx_rewrite
