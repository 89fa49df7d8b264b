#include "io/model_notes.h"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "io/load/data_files.h"
#include "io/load/importer.h"
#include "io/load/parsed_model.h"
#include "io/load/tensor_importer.h"
#include "io/proto/messages.h"
#include "io/proto/skeleton.h"

namespace onnx_rewrite {
namespace {

onnx::ModelProto extras_of(const Model& model) {
  onnx::ModelProto proto;
  merge(model.extras(), proto);
  return proto;
}

/// Only the loader records which values are mentioned by name. The weights stay where they are.
void reload_with_extras(std::unique_ptr<Model>& model, const onnx::GraphProto& extras) {
  model->edit(model->graph()).set_extras(extras.SerializeAsString());
  Skeleton skeleton = export_skeleton(*model);
  const Payloads no_payloads;
  DataFiles no_files(nullptr);
  TensorImporter tensors(no_payloads, no_files, skeleton.detached);
  model = import_model(*skeleton.proto, tensors).model;
}

}  // namespace

bool set_metadata(Model& model, const std::string& key, const std::string& value) {
  onnx::ModelProto proto = extras_of(model);
  auto& entries = *proto.mutable_metadata_props();
  const auto found = std::ranges::find_if(entries, [&](const auto& entry) { return entry.key() == key; });
  if (value.empty()) {
    if (found == entries.end()) return false;
    entries.erase(found);
  } else {
    onnx::StringStringEntryProto& entry = found == entries.end() ? *entries.Add() : *found;
    if (entry.value() == value) return false;
    entry.set_key(key);
    entry.set_value(value);
  }
  model.set_extras(proto.SerializeAsString());
  return true;
}

bool has_training_steps(const Model& model) { return extras_of(model).training_info_size() > 0; }

void allow_unlisted_initializers(Model& model) {
  onnx::ModelProto proto = extras_of(model);
  proto.set_ir_version(onnx::IR_VERSION_2019_1_22);
  model.note_ir_version(proto.ir_version());
  model.set_extras(proto.SerializeAsString());
}

std::vector<Annotation> take_annotations(std::unique_ptr<Model>& model) {
  onnx::GraphProto extras;
  merge(model->graph().extras(), extras);
  std::vector<Annotation> annotations;
  for (const onnx::TensorAnnotation& proto : extras.quantization_annotation()) {
    annotations.push_back({{proto.tensor_name()}, proto.SerializeAsString()});
    for (const auto& parameter : proto.quant_parameter_tensor_names())
      annotations.back().names.push_back(parameter.value());
  }
  extras.clear_quantization_annotation();
  if (!annotations.empty()) reload_with_extras(model, extras);
  return annotations;
}

void put_annotations(std::unique_ptr<Model>& model, std::span<const Annotation> annotations) {
  if (annotations.empty()) return;
  onnx::GraphProto extras;
  merge(model->graph().extras(), extras);
  for (const Annotation& annotation : annotations) {
    onnx::TensorAnnotation& proto = *extras.add_quantization_annotation();
    merge(annotation.encoded, proto);
    auto name = annotation.names.begin();
    proto.set_tensor_name(*name);
    for (auto& parameter : *proto.mutable_quant_parameter_tensor_names()) parameter.set_value(*++name);
  }
  reload_with_extras(model, extras);
}

}  // namespace onnx_rewrite
