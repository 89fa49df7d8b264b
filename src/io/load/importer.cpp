#include "io/load/importer.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "fail.h"
#include "io/load/header_repairs.h"
#include "io/load/named_references.h"
#include "ir/names.h"
#include "ir/order.h"

namespace onnx_rewrite {
namespace {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

Opsets to_opsets(const Repeated<onnx::OperatorSetIdProto>& imports) {
  Opsets opsets;
  for (const auto& entry : imports) opsets[std::string(canonical_domain(entry.domain()))] = entry.version();
  return opsets;
}

bool spells_default_domain(const Repeated<onnx::OperatorSetIdProto>& imports) {
  return std::ranges::any_of(
      imports, [](const auto& entry) { return entry.domain() != canonical_domain(entry.domain()); });
}

/// The names that a graph defines, and the way to those around it.
class Scope {
 public:
  Scope(Graph& graph, const Scope* outer, size_t expected_values)
      : graph_(graph), outer_(outer), depth_(outer ? outer->depth_ + 1 : 0) {
    if (depth_ > kMaxGraphDepth) fail_nested_too_deep();
    values_.reserve(expected_values);
  }

  Graph& graph() const { return graph_; }

  const Value& define(std::string_view name) {
    const Value& value = graph_.add_value(name);
    if (!values_.try_emplace(value.name(), &value).second)
      fail_invalid("the value '{}' is defined twice", name);
    return value;
  }

  /// The table of a large graph outgrows the cache, so names are announced a few nodes ahead.
  void prefetch(const auto& names) const {
    for (const std::string& name : names) values_.prefetch(name);
  }

  const Value* find_local(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? nullptr : found->second;
  }

  const Value* find(std::string_view name) const {
    const Value* value = find_local(name);
    return value || !outer_ ? value : outer_->find(name);
  }

  const Value& find_output(std::string_view name) const {
    const Value* value = find(name);
    if (!value) fail_invalid("the output '{}' is not defined by any node, input or initializer", name);
    return *value;
  }

 private:
  Graph& graph_;
  const Scope* outer_;
  int depth_;
  absl::flat_hash_map<std::string_view, const Value*> values_;
};

Declaration declare(const Value* value, const onnx::ValueInfoProto& proto) {
  return {.value = value, .type = to_stated_type(proto.type()), .encoded = proto.SerializeAsString()};
}

AttributeValue plain_value(const onnx::AttributeProto& proto) {
  using Proto = onnx::AttributeProto;
  // IR 1 has no `type` field.
  const auto is = [&](Proto::AttributeType type, bool is_set) {
    return proto.has_type() ? proto.type() == type : is_set;
  };
  if (!proto.ref_attr_name().empty()) return AttributeReference{proto.ref_attr_name(), proto.type()};
  if (is(Proto::INT, proto.has_i())) return proto.i();
  if (is(Proto::FLOAT, proto.has_f())) return proto.f();
  if (is(Proto::STRING, proto.has_s())) return proto.s();
  if (is(Proto::INTS, proto.ints_size() > 0))
    return std::vector<int64_t>(proto.ints().begin(), proto.ints().end());
  if (is(Proto::FLOATS, proto.floats_size() > 0))
    return std::vector<float>(proto.floats().begin(), proto.floats().end());
  if (is(Proto::STRINGS, proto.strings_size() > 0)) {
    return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
  }
  return std::monostate();
}

bool is_same_tensor(const TensorPtr& a, const TensorPtr& b) { return a && b ? same_content(*a, *b) : a == b; }

bool is_initialized_to(const Value& value, const TensorPtr& tensor) {
  return is_same_tensor(value.initializer(), tensor);
}

bool is_initialized_to(const Value& value, const SparseTensorPtr& tensor) {
  const SparseTensor* own = value.sparse_initializer();
  return own && own->dims == tensor->dims && is_same_tensor(own->values, tensor->values) &&
         is_same_tensor(own->indices, tensor->indices);
}

std::string graph_description(const Graph& graph) {
  if (graph.owner()) return fmt::format("a subgraph of the node '{}'", graph.owner()->label());
  return graph.function() ? fmt::format("the function '{}'", graph.function()->op->name) : "the main graph";
}

class Importer {
 public:
  Importer(Model& model, TensorImporter& tensors, std::vector<Flaw>& flaws)
      : model_(model), tensors_(tensors), flaws_(flaws) {}

  void import_graph(onnx::GraphProto& proto, Graph& graph, const Scope* outer) {
    if (proto.name().empty()) name_graph(proto, graph);
    Scope scope(graph, outer, proto.node_size() + proto.initializer_size());
    for (const auto& input : proto.input()) graph.add_input(declare(&scope.define(input.name()), input));
    for (auto& tensor : *proto.mutable_initializer()) import_initializer(tensor.name(), tensor, scope);
    for (auto& tensor : *proto.mutable_sparse_initializer())
      import_initializer(tensor.values().name(), tensor, scope);
    if (graph.is_main() && model_.lists_initializers_as_inputs()) list_initializers(graph);
    import_nodes(*proto.mutable_node(), scope);
    for (const auto& output : proto.output())
      graph.add_output(declare(&scope.find_output(output.name()), output));
    import_value_info(proto.value_info(), scope);
    keep_annotated_values(proto, model_, graph);

    proto.mutable_node()->UnsafeArenaExtractSubrange(0, proto.node_size(), nullptr);  // Clearing visits each.
    proto.clear_input();
    proto.clear_output();
    proto.clear_value_info();
    proto.clear_initializer();
    proto.clear_sparse_initializer();
    graph.set_extras(proto.SerializeAsString());
  }

  void import_function(onnx::FunctionProto& proto, Function& function) {
    function.opsets = to_opsets(proto.opset_import());
    Graph& body = model_.edit(*function.body);
    Scope scope(body, nullptr, proto.node_size());
    for (const std::string& input : proto.input()) body.add_input({.value = &scope.define(input)});
    import_nodes(*proto.mutable_node(), scope);
    for (const std::string& output : proto.output()) body.add_output({.value = &scope.find_output(output)});
    import_value_info(proto.value_info(), scope);
    function.defaults = import_attributes(*proto.mutable_attribute_proto(), nullptr, scope);

    proto.clear_node();
    proto.clear_input();
    proto.clear_output();
    proto.clear_value_info();
    proto.clear_attribute_proto();
    function.extras = proto.SerializeAsString();
  }

  /// Comes last, when every name that is taken is known.
  void rename_namesakes() {
    if (namesakes_.empty()) return;
    NameAllocator names(model_);
    for (const Node* node : namesakes_) {
      const std::string_view name = names.node_name(node->name());
      flaws_.push_back(
          {Flaw::Kind::kRepeatedNodeName,
           fmt::format("two nodes in {} are named '{}'", graph_description(node->graph()), node->name()),
           fmt::format("names the later one '{}'", name)});
      model_.edit(node->graph()).rename(*node, name);
    }
  }

 private:
  void name_graph(onnx::GraphProto& proto, const Graph& graph) {
    proto.set_name(graph.is_main() ? "main" : fmt::format("subgraph_{}", model_.graphs().size() - 1));
    flaws_.push_back({Flaw::Kind::kNamelessGraph, graph_description(graph) + " has no name",
                      fmt::format("names it '{}'", proto.name())});
  }

  void list_initializers(Graph& graph) {
    for (const Value* value : graph.initializers()) {
      if (value->is_graph_input() || !value->initializer()) continue;
      graph.list_as_input(*value);
      flaws_.push_back(
          {Flaw::Kind::kUnlistedInitializer,
           fmt::format("the initializer '{}' is not among the inputs, as IR 3 demands", value->name()),
           "lists it"});
    }
  }

  template <typename TensorProto>
  void import_initializer(std::string_view name, TensorProto& proto, Scope& scope) {
    const Value* known = scope.find_local(name);
    const Value& value = known ? *known : scope.define(name);
    auto tensor = tensors_.import(proto, value.name());
    if (!value.is_stored()) {
      scope.graph().set_initializer(value, std::move(tensor));
      return;
    }
    if (!is_initialized_to(value, tensor))
      fail_invalid("the initializer '{}' is defined twice, with different contents", value.name());
    flaws_.push_back(
        {Flaw::Kind::kRepeatedInitializer,
         fmt::format("the initializer '{}' is defined twice, with the same contents", value.name()),
         "keeps one"});
  }

  void import_value_info(const Repeated<onnx::ValueInfoProto>& entries, const Scope& scope) {
    for (const auto& info : entries) {
      const Value* value = scope.find(info.name());
      if (!value) model_.reserve_name(info.name());
      scope.graph().add_value_info(declare(value, info));
    }
  }

  /// All outputs are defined before any input is looked up, because the nodes may be out of order.
  void import_nodes(NodeProtos& protos, Scope& scope) {
    std::vector<const Node*> nodes;
    nodes.reserve(protos.size());
    const auto ahead_of = [&](int index) -> const onnx::NodeProto& {
      constexpr int kAhead = 8;
      return protos[std::min(index + kAhead, protos.size() - 1)];
    };
    for (int i = 0; i < protos.size(); ++i) {
      scope.prefetch(ahead_of(i).output());
      nodes.push_back(&define_node(protos[i], scope));
    }
    find_namesakes(nodes);
    for (int i = 0; i < protos.size(); ++i) {
      scope.prefetch(ahead_of(i).input());
      connect_node(protos[i], *nodes[i], scope);
    }
    if (!sort_topologically(scope.graph())) return;
    flaws_.push_back({Flaw::Kind::kUnsorted,
                      fmt::format("the nodes of {} are out of order", graph_description(scope.graph())),
                      "puts them in topological order"});
  }

  void find_namesakes(const std::vector<const Node*>& nodes) {
    absl::flat_hash_set<std::string_view> names;
    for (const Node* node : nodes) {
      if (node->name().empty()) continue;
      if (names.empty()) names.reserve(nodes.size());
      if (!names.insert(node->name()).second) namesakes_.push_back(node);
    }
  }

  const Node& define_node(onnx::NodeProto& proto, Scope& scope) {
    values_.clear();
    for (const std::string& name : proto.output())
      values_.push_back(name.empty() ? nullptr : &scope.define(name));
    const Operator& op = model_.intern_operator(proto.domain(), proto.op_type(), proto.overload());
    return scope.graph().add_node(op, proto.name(), node_extras(proto), values_);
  }

  std::string node_extras(const onnx::NodeProto& proto) {
    rest_.Clear();
    if (proto.has_name() && proto.name().empty()) rest_.set_name("");
    if (proto.has_domain()) rest_.set_domain(proto.domain());
    if (proto.has_overload()) rest_.set_overload(proto.overload());
    if (proto.has_doc_string()) rest_.set_doc_string(proto.doc_string());
    *rest_.mutable_metadata_props() = proto.metadata_props();
    *rest_.mutable_device_configurations() = proto.device_configurations();
    if (!proto.unknown_fields().empty()) rest_.mutable_unknown_fields()->MergeFrom(proto.unknown_fields());
    return rest_.SerializeAsString();
  }

  void connect_node(onnx::NodeProto& proto, const Node& node, Scope& scope) {
    std::vector<Attribute> attributes = import_attributes(*proto.mutable_attribute(), &node, scope);
    values_.clear();
    for (const std::string& name : proto.input()) {
      const Value* value = name.empty() ? nullptr : scope.find(name);
      if (!value && !name.empty()) {
        fail_invalid("the {} node '{}' reads the value '{}', which is not defined", node.op().name,
                     node.label(), name);
      }
      values_.push_back(value);
    }
    scope.graph().connect(node, values_, std::move(attributes));
  }

  std::vector<Attribute> import_attributes(Repeated<onnx::AttributeProto>& protos, const Node* owner,
                                           const Scope& scope) {
    std::vector<Attribute> attributes;
    attributes.reserve(protos.size());
    for (onnx::AttributeProto& proto : protos) {
      AttributeValue value = take_value(proto, owner, scope);
      attributes.push_back({proto.name(), std::move(value), proto.SerializeAsString()});
    }
    return attributes;
  }

  /// `owner` is null for a function's default.
  AttributeValue take_value(onnx::AttributeProto& proto, const Node* owner, const Scope& scope) {
    const std::string_view label = owner ? owner->label() : proto.name();
    const auto tensor = [&](auto& message) { return tensors_.import(message, label); };
    const auto graph = [&](onnx::GraphProto& message) -> const Graph* {
      Graph& subgraph = model_.add_graph(owner, scope.graph().function());
      import_graph(message, subgraph, &scope);
      return &subgraph;
    };
    std::optional<AttributeValue> value;
    const auto take = [&](AttributeValue taken) {
      if (value) fail_invalid("the attribute '{}' of '{}' has two values", proto.name(), label);
      value = std::move(taken);
    };
    const auto take_list = [&](auto& messages, const auto& convert) {
      std::vector<decltype(convert(messages[0]))> list;
      for (auto& message : messages) list.push_back(convert(message));
      if (!list.empty()) take(std::move(list));
      messages.Clear();
    };
    if (proto.has_t()) take(tensor(*proto.mutable_t()));
    if (proto.has_sparse_tensor()) take(tensor(*proto.mutable_sparse_tensor()));
    if (proto.has_g()) take(graph(*proto.mutable_g()));
    take_list(*proto.mutable_tensors(), tensor);
    take_list(*proto.mutable_sparse_tensors(), tensor);
    take_list(*proto.mutable_graphs(), graph);
    proto.clear_t();
    proto.clear_sparse_tensor();
    proto.clear_g();
    return value ? *std::move(value) : plain_value(proto);
  }

  Model& model_;
  TensorImporter& tensors_;
  std::vector<Flaw>& flaws_;
  std::vector<const Node*> namesakes_;  // Each has the name of an earlier node of its graph.
  // Reused from node to node, to spare the allocations.
  std::vector<const Value*> values_;
  onnx::NodeProto rest_;
};

ModelHeader header_of(const onnx::ModelProto& proto) {
  ModelHeader header{.ir_version = proto.ir_version(), .opsets = to_opsets(proto.opset_import())};
  if (header.ir_version < 3 && header.opsets.empty()) header.opsets[""] = 1;  // Imports came with IR 3.
  if (header.opsets.empty()) fail_invalid("it imports no opset, so the file may be truncated");
  header.spells_default_domain =
      spells_default_domain(proto.opset_import()) ||
      std::ranges::any_of(proto.functions(), spells_default_domain,
                          [](const auto& function) -> auto& { return function.opset_import(); });
  header.producer = proto.producer_name();
  if (!proto.producer_version().empty()) header.producer += " " + proto.producer_version();
  return header;
}

}  // namespace

ImportedModel import_model(onnx::ModelProto& proto, TensorImporter& tensors) {
  std::vector<Flaw> flaws;
  add_missing_imports(proto, flaws);
  drop_repeated_keys(proto, flaws);
  auto model = std::make_unique<Model>(header_of(proto));
  // Functions are declared first: they decide what an operator's name means.
  std::vector<Function*> functions;
  for (const onnx::FunctionProto& function : proto.functions()) {
    const Operator* known = model->find_operator(function.domain(), function.name(), function.overload());
    if (known) fail_invalid("the function '{}' is defined twice", known->qualified_name());
    functions.push_back(&model->add_function(function.domain(), function.name(), function.overload()));
  }
  Importer importer(*model, tensors, flaws);
  importer.import_graph(*proto.mutable_graph(), model->edit(model->graph()), nullptr);
  for (int i = 0; i < proto.functions_size(); ++i)
    importer.import_function(*proto.mutable_functions(i), *functions[i]);
  importer.rename_namesakes();
  keep_training_values(proto, *model, tensors);

  proto.clear_graph();
  proto.clear_functions();
  model->set_extras(proto.SerializeAsString());
  return {std::move(model), std::move(flaws)};
}

}  // namespace onnx_rewrite
