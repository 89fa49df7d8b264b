#include "io/inliner.h"

#include <onnx/inliner/inliner.h>

#include <algorithm>
#include <map>

#include "fail.h"
#include "io/inliner_names.h"
#include "io/load/importer.h"
#include "io/proto/skeleton.h"

namespace onnx_rewrite {
namespace {

using FunctionProtos = google::protobuf::RepeatedPtrField<onnx::FunctionProto>;

void add_imports(const Model& model, const Opsets& opsets, onnx::ModelProto& proto) {
  for (const auto& [domain, version] : opsets) {
    if (model.header().opsets.contains(domain)) continue;
    onnx::OperatorSetIdProto& entry = *proto.add_opset_import();
    entry.set_domain(domain);
    entry.set_version(version);
  }
}

void prepare_function(const InlineStep& step, onnx::FunctionProto& function) {
  // The inliner skips a function whose imports differ from the model's.
  for (onnx::OperatorSetIdProto& entry : *function.mutable_opset_import()) {
    const auto version = step.opsets.find(canonical_domain(entry.domain()));
    if (version != step.opsets.end() && !(step.converts && version->first.empty()))
      entry.set_version(version->second);
  }
  // One stated shape would be copied to every call, whatever that call is given.
  const auto drop_shapes = [](auto& entries) {
    for (onnx::ValueInfoProto& entry : entries) {
      if (entry.type().has_tensor_type()) entry.mutable_type()->mutable_tensor_type()->clear_shape();
    }
  };
  const auto is_formal = [&](const onnx::ValueInfoProto& entry) {
    return std::ranges::count(function.input(), entry.name()) +
               std::ranges::count(function.output(), entry.name()) >
           0;
  };
  google::protobuf::erase_if(*function.mutable_value_info(), is_formal);
  drop_shapes(*function.mutable_value_info());
  for_each_graph_proto(*function.mutable_node(),
                       [&](onnx::GraphProto& graph) { drop_shapes(*graph.mutable_value_info()); });
}

/// The inliner knows only the attributes that a call gives.
void spell_out_defaults(const FunctionProtos& functions, onnx::NodeProto& node) {
  for (const onnx::FunctionProto& function : functions) {
    const bool is_called = function.name() == node.op_type() && function.overload() == node.overload() &&
                           canonical_domain(function.domain()) == canonical_domain(node.domain());
    if (!is_called) continue;
    for (const onnx::AttributeProto& fallback : function.attribute_proto()) {
      if (std::ranges::count(node.attribute(), fallback.name(), &onnx::AttributeProto::name) == 0)
        *node.add_attribute() = fallback;
    }
  }
}

void run_inliner(onnx::ModelProto& proto, bool converts) {
  try {
    onnx::inliner::InlineLocalFunctions(proto, converts);
  } catch (const std::runtime_error& error) {
    throw InlineError(one_line(error.what()));
  } catch (const std::logic_error& error) {
    throw InlineError(one_line(error.what()));
  }
  if (proto.functions_size() > 0) throw InlineError("ONNX's inliner left it in place");
}

/// The converter looks a type up by name alone, and two branches may use one name for different shapes.
void state_call_types(const std::vector<Declaration>& call_types, onnx::GraphProto& graph) {
  std::map<std::string_view, StatedType> types;
  for (const Declaration& declaration : call_types) {
    if (!declaration.type) continue;
    StatedType& type = types.try_emplace(declaration.value->name(), *declaration.type).first->second;
    if (type != *declaration.type) type.shape.reset();
  }
  for (const auto& [name, type] : types) {
    onnx::ValueInfoProto& entry = *graph.add_value_info();
    entry.set_name(name);
    update_type(type, *entry.mutable_type());
  }
}

/// The model's own `value_info` is set aside meanwhile, since a stale rank would mislead the converter.
void run_inliner_with_converter(const InlineStep& step, onnx::ModelProto& proto) {
  onnx::GraphProto& graph = *proto.mutable_graph();
  google::protobuf::RepeatedPtrField<onnx::ValueInfoProto> stated;
  stated.Swap(graph.mutable_value_info());
  state_call_types(step.call_types, graph);
  const int lent = graph.value_info_size();
  hide_converter_like_names(graph);
  run_inliner(proto, true);
  graph.mutable_value_info()->DeleteSubrange(0, lent);
  separate_converter_names(graph);
  stated.MergeFrom(graph.value_info());
  stated.Swap(graph.mutable_value_info());
}

}  // namespace

std::unique_ptr<Model> inline_calls(const Model& model, const InlineStep& step) {
  Skeleton skeleton = export_skeleton(model);
  onnx::ModelProto& proto = *skeleton.proto;
  // The inliner takes every function that it sees, so it is shown only the chosen ones.
  const FunctionProtos definitions = proto.functions();
  proto.clear_functions();
  for (int i = 0; i < definitions.size(); ++i) {
    if (step.inlined.contains(&model.functions()[i]))
      prepare_function(step, *proto.add_functions() = definitions[i]);
  }
  for_each_graph_proto(*proto.mutable_graph(), [&](onnx::GraphProto& graph) {
    for (onnx::NodeProto& node : *graph.mutable_node()) spell_out_defaults(proto.functions(), node);
  });
  add_imports(model, step.opsets, proto);
  drop_entries_without_value(*proto.mutable_graph());
  if (step.converts) {
    run_inliner_with_converter(step, proto);
  } else {
    run_inliner(proto, false);
  }
  for (int i = 0; i < definitions.size(); ++i) {
    if (!step.dropped.contains(&model.functions()[i])) *proto.add_functions() = definitions[i];
  }

  const Payloads no_payloads;
  DataFiles no_files(nullptr);
  TensorImporter tensors(no_payloads, no_files, skeleton.detached);
  return import_model(proto, tensors).model;
}

}  // namespace onnx_rewrite
