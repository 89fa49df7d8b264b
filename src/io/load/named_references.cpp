#include "io/load/named_references.h"

#include <absl/container/flat_hash_set.h>

#include <string>

namespace onnx_rewrite {
namespace {

using Names = absl::flat_hash_set<std::string>;

void pin_values(const Names& names, const Names& trainable, Model& model, Graph& graph) {
  if (names.empty()) return;
  for (const std::string& name : names) model.reserve_name(name);
  for_each_value(graph, [&](const Value& value) {
    if (names.contains(value.name())) graph.pin(value, trainable.contains(value.name()));
  });
}

void collect_names(const onnx::GraphProto& graph, Names& names) {
  for (const auto& input : graph.input()) names.insert(input.name());
  for (const auto& output : graph.output()) names.insert(output.name());
  for (const auto& tensor : graph.initializer()) names.insert(tensor.name());
  for (const auto& node : graph.node()) {
    names.insert(node.input().begin(), node.input().end());
    names.insert(node.output().begin(), node.output().end());
  }
}

void make_tensors_inline(onnx::GraphProto& graph, TensorImporter& tensors) {
  for (auto& tensor : *graph.mutable_initializer()) tensors.make_inline(tensor);
  for (auto& node : *graph.mutable_node()) {
    for (auto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t()) tensors.make_inline(*attribute.mutable_t());
      for (auto& tensor : *attribute.mutable_tensors()) tensors.make_inline(tensor);
    }
  }
}

}  // namespace

void keep_annotated_values(const onnx::GraphProto& proto, Model& model, Graph& graph) {
  Names names;
  for (const onnx::TensorAnnotation& annotation : proto.quantization_annotation()) {
    names.insert(annotation.tensor_name());
    for (const auto& parameter : annotation.quant_parameter_tensor_names()) names.insert(parameter.value());
  }
  pin_values(names, {}, model, graph);
}

void keep_training_values(onnx::ModelProto& proto, Model& model, TensorImporter& tensors) {
  Names names;
  Names trainable;
  const auto visit = [&](onnx::GraphProto& graph) {
    collect_names(graph, names);
    make_tensors_inline(graph, tensors);
  };
  for (onnx::TrainingInfoProto& step : *proto.mutable_training_info()) {
    if (step.has_initialization()) for_each_graph_proto(*step.mutable_initialization(), visit);
    if (step.has_algorithm()) for_each_graph_proto(*step.mutable_algorithm(), visit);
    for (const auto* bindings : {&step.initialization_binding(), &step.update_binding()}) {
      for (const auto& binding : *bindings) {
        trainable.insert(binding.key());
        names.insert({binding.key(), binding.value()});
      }
    }
  }
  pin_values(names, trainable, model, model.edit(model.graph()));
}

}  // namespace onnx_rewrite
