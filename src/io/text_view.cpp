#include "io/text_view.h"

#include <onnx/defs/printer.h>

#include "io/proto/skeleton.h"

namespace onnx_rewrite {

std::string to_text(const Model& model) { return onnx::ProtoToString(*export_skeleton(model).proto); }

std::string type_text(const Declaration& declaration) {
  onnx::ValueInfoProto proto;
  merge(declaration.encoded, proto);
  if (declaration.type) update_type(*declaration.type, *proto.mutable_type());
  return onnx::ProtoToString(proto.type());
}

}  // namespace onnx_rewrite
