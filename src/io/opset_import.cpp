#include "io/opset_import.h"

#include <onnx/onnx_pb.h>

namespace onnx_rewrite {
namespace {

/// Appending it to a serialized message adds the import.
template <typename Proto>
std::string encoded_import(const std::string& domain, int64_t version) {
  Proto proto;
  onnx::OperatorSetIdProto& entry = *proto.add_opset_import();
  entry.set_domain(domain);
  entry.set_version(version);
  return proto.SerializeAsString();
}

}  // namespace

void add_opset_import(Model& model, const Graph& graph, const std::string& domain, int64_t version) {
  if (!model.header().opsets.contains(domain)) {
    model.note_import(domain, version);
    model.set_extras(model.extras() + encoded_import<onnx::ModelProto>(domain, version));
  }
  if (!graph.function()) return;
  Function& function = model.edit(*graph.function());
  if (function.opsets.try_emplace(domain, version).second)
    function.extras += encoded_import<onnx::FunctionProto>(domain, version);
}

}  // namespace onnx_rewrite
