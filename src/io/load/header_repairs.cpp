#include "io/load/header_repairs.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "io/proto/schemas.h"
#include "ir/operator.h"

namespace onnx_rewrite {
namespace {

using Imports = google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>;

std::optional<int64_t> imported_version(const Imports& imports, std::string_view domain) {
  for (const onnx::OperatorSetIdProto& entry : imports) {
    if (canonical_domain(entry.domain()) == domain) return entry.version();
  }
  return std::nullopt;
}

/// ONNX Runtime takes an operator without an import in its newest version. The lowest opset that says the
/// same is one that the most runtimes load.
int64_t implied_version(onnx::ModelProto& proto, std::string_view domain) {
  // What the oldest ONNX Runtime that we support has, so that the answer does not move with the library.
  const int newest = domain.empty() ? 25 : 5;
  const int assumed = std::min(newest, newest_opset(domain).value_or(0));
  int version = 1;
  const auto include = [&](const onnx::NodeProto& node) {
    if (canonical_domain(node.domain()) != domain) return;
    version = std::max(version, version_nearest(domain, node.op_type(), assumed).value_or(1));
  };
  for_each_node_proto(*proto.mutable_graph()->mutable_node(), include);
  for (onnx::FunctionProto& function : *proto.mutable_functions())
    for_each_node_proto(*function.mutable_node(), include);
  return version;
}

std::string_view label_of(const onnx::NodeProto& node) {
  return node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
}

void complete_imports(onnx::ModelProto& proto, NodeProtos& nodes, Imports& imports, std::string_view importer,
                      std::vector<Flaw>& flaws) {
  std::optional<std::string_view> last_domain;
  for_each_node_proto(nodes, [&](const onnx::NodeProto& node) {
    const std::string_view domain = canonical_domain(node.domain());
    if (std::exchange(last_domain, domain) == domain || imported_version(imports, domain)) return;
    // A function has to agree with its model.
    const std::optional<int64_t> of_model = imported_version(proto.opset_import(), domain);
    onnx::OperatorSetIdProto& entry = *imports.Add();
    entry.set_domain(domain);
    entry.set_version(of_model ? *of_model : implied_version(proto, domain));
    flaws.push_back({Flaw::Kind::kMissingImport,
                     fmt::format("{} imports no opset of '{}', the domain of the {} node '{}'", importer,
                                 domain.empty() ? "ai.onnx" : domain, node.op_type(), label_of(node)),
                     fmt::format("imports version {}", entry.version())});
  });
}

}  // namespace

void add_missing_imports(onnx::ModelProto& proto, std::vector<Flaw>& flaws) {
  if (proto.opset_import().empty()) return;
  complete_imports(proto, *proto.mutable_graph()->mutable_node(), *proto.mutable_opset_import(), "the model",
                   flaws);
  for (onnx::FunctionProto& function : *proto.mutable_functions()) {
    complete_imports(proto, *function.mutable_node(), *function.mutable_opset_import(),
                     fmt::format("the function '{}'", function.name()), flaws);
  }
}

void drop_repeated_keys(onnx::ModelProto& proto, std::vector<Flaw>& flaws) {
  absl::flat_hash_map<std::string, int> remaining;
  for (const onnx::StringStringEntryProto& entry : proto.metadata_props()) ++remaining[entry.key()];
  google::protobuf::RepeatedPtrField<onnx::StringStringEntryProto> kept;
  for (const onnx::StringStringEntryProto& entry : proto.metadata_props()) {
    if (--remaining[entry.key()] == 0) {
      *kept.Add() = entry;
      continue;
    }
    flaws.push_back({Flaw::Kind::kRepeatedKey, fmt::format("the metadata key '{}' is repeated", entry.key()),
                     fmt::format("keeps its last value, and drops '{:.80}'", entry.value())});
  }
  *proto.mutable_metadata_props() = kept;
}

}  // namespace onnx_rewrite
