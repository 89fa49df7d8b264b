#include "io/inliner_names.h"

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_set>

namespace onnx_rewrite {
namespace {

constexpr std::string_view kConverterPrefix = "_v_";
constexpr std::string_view kHidingPrefix = "onnx-rewrite hides ";

enum class Mention : uint8_t { kDefinition, kUse };

/// In the order of execution. A subgraph gets a copy of `visit`, so what that learns there stays there.
template <typename Visitor>
void for_each_mention(onnx::GraphProto& graph, Visitor visit) {
  for (auto& input : *graph.mutable_input()) visit(*input.mutable_name(), Mention::kDefinition);
  for (auto& tensor : *graph.mutable_initializer()) visit(*tensor.mutable_name(), Mention::kDefinition);
  for (auto& sparse : *graph.mutable_sparse_initializer())
    visit(*sparse.mutable_values()->mutable_name(), Mention::kDefinition);
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (std::string& input : *node.mutable_input()) visit(input, Mention::kUse);
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) for_each_mention(*attribute.mutable_g(), visit);
      for (onnx::GraphProto& subgraph : *attribute.mutable_graphs()) for_each_mention(subgraph, visit);
    }
    for (std::string& output : *node.mutable_output()) visit(output, Mention::kDefinition);
  }
  for (auto* entries : {graph.mutable_output(), graph.mutable_value_info()}) {
    for (onnx::ValueInfoProto& entry : *entries) visit(*entry.mutable_name(), Mention::kUse);
  }
}

std::unordered_set<std::string> defined_names(onnx::GraphProto& graph) {
  std::unordered_set<std::string> names;
  for_each_mention(graph, [&](const std::string& name, Mention mention) {
    if (mention == Mention::kDefinition) names.insert(name);
  });
  return names;
}

bool is_converter_like(std::string_view name) {
  return name.starts_with(kConverterPrefix) &&
         name.find_first_not_of("0123456789", kConverterPrefix.size()) == std::string_view::npos;
}

}  // namespace

void drop_entries_without_value(onnx::GraphProto& graph) {
  const std::unordered_set<std::string> defined = defined_names(graph);
  for_each_graph_proto(graph, [&](onnx::GraphProto& each) {
    google::protobuf::erase_if(*each.mutable_value_info(), [&](const onnx::ValueInfoProto& entry) {
      return !defined.contains(entry.name());
    });
  });
}

void hide_converter_like_names(onnx::GraphProto& graph) {
  for_each_mention(graph, [](std::string& name, Mention /*mention*/) {
    if (is_converter_like(name)) name.insert(0, kHidingPrefix);
  });
}

void separate_converter_names(onnx::GraphProto& graph) {
  const std::unordered_set<std::string> taken = defined_names(graph);
  size_t count = 0;
  const auto fresh_name = [&] {
    while (true) {
      std::string name = fmt::format("converted_{}", ++count);
      if (!taken.contains(name)) return name;
    }
  };
  using Renames = std::map<std::string, std::string>;
  for_each_mention(graph, [&, renames = Renames()](std::string& name, Mention mention) mutable {
    if (mention == Mention::kDefinition && is_converter_like(name)) renames[name] = fresh_name();
    if (const auto found = renames.find(name); found != renames.end()) name = found->second;
    if (name.starts_with(kHidingPrefix)) name.erase(0, kHidingPrefix.size());
  });
}

}  // namespace onnx_rewrite
