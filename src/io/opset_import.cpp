#include "io/opset_import.h"

#include <onnx/onnx_pb.h>

#include "io/proto/messages.h"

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

template <typename Proto>
std::string with_opset(const std::string& encoded, int64_t version) {
  Proto proto;
  merge(encoded, proto);
  bool is_imported = false;
  for (onnx::OperatorSetIdProto& entry : *proto.mutable_opset_import()) {
    if (!canonical_domain(entry.domain()).empty()) continue;
    entry.set_version(version);
    is_imported = true;
  }
  return proto.SerializeAsString() + (is_imported ? "" : encoded_import<Proto>("", version));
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

void set_opset(Model& model, const Function* function, int64_t version) {
  if (function) {
    Function& edited = model.edit(*function);
    edited.opsets[""] = version;
    edited.extras = with_opset<onnx::FunctionProto>(edited.extras, version);
  } else {
    model.note_import("", version);
    model.set_extras(with_opset<onnx::ModelProto>(model.extras(), version));
  }
}

void set_ir_version(Model& model, int64_t version) {
  onnx::ModelProto proto;
  merge(model.extras(), proto);
  proto.set_ir_version(version);
  model.note_ir_version(version);
  model.set_extras(proto.SerializeAsString());
}

}  // namespace onnx_rewrite
