#include "job/unknown_operators.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/ranges.h>

#include <map>
#include <set>
#include <utility>

#include "io/proto/schemas.h"
#include "ir/runtime_operators.h"
#include "onnx_rewrite/version.h"

namespace onnx_rewrite {
namespace {

std::string note_on_version(std::string_view what, int64_t version, int64_t newest) {
  return fmt::format(
      "the model uses {} {}, and ONNX {} knows up to {}, so what is newer goes unchecked. Update "
      "onnx-rewrite "
      "for a full check",
      what, version, onnx_version(), newest);
}

}  // namespace

OperatorCensus::OperatorCensus(const Model& model) {
  absl::flat_hash_map<const Operator*, size_t> places;
  for_each_graph(model, [&](const Graph& graph) {
    if (is_newer_than_onnx("", graph.opset())) return;  // A later ONNX may have any operator.
    for (const Node& node : graph.nodes()) {
      const Operator& op = node.op();
      if (!op.domain.empty() || op.function) continue;
      const auto [place, is_new] = places.try_emplace(&op, entries_.size());
      if (is_new) entries_.push_back({op.name, std::string(node.label())});
      ++entries_[place->second].count;
    }
  });
}

std::vector<Flaw> OperatorCensus::flaws() const {
  std::vector<Flaw> found;
  for (const auto& [name, first_node, count] : entries_) {
    if (version_nearest("", name, 1) || is_runtime_operator("", name)) continue;
    const std::string others = count > 1 ? fmt::format(" and {} more", count - 1) : "";
    found.push_back({Flaw::Kind::kUnknownOperator,
                     fmt::format("{} is in ONNX's domain but is no ONNX operator, at the node '{}'{}", name,
                                 first_node, others),
                     "leaves it as it is, for a runtime that has it as a plugin"});
  }
  return found;
}

std::vector<std::string> notes_on_newer_versions(const Model& model) {
  std::vector<std::string> notes;
  const ModelHeader& header = model.header();
  if (header.ir_version > newest_ir_version())
    notes.push_back(note_on_version("IR version", header.ir_version, newest_ir_version()));
  std::set<std::pair<std::string, int64_t>> imports(header.opsets.begin(), header.opsets.end());
  for (const Function& function : model.functions())
    imports.insert(function.opsets.begin(), function.opsets.end());
  for (const auto& [domain, version] : imports) {
    if (is_newer_than_onnx(domain, version))
      notes.push_back(
          note_on_version(domain.empty() ? "opset" : domain + " opset", version, *newest_opset(domain)));
  }
  return notes;
}

std::optional<std::string> note_on_newer_operators(const Model& model) {
  std::map<std::string, int64_t> counts;
  for_each_graph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      if (node.is_too_new()) ++counts[node.op().qualified_name()];
    }
  });
  if (counts.empty()) return std::nullopt;
  std::vector<std::string> listed;
  listed.reserve(counts.size());
  for (const auto& [name, count] : counts) listed.push_back(fmt::format("{} {}", count, name));
  return fmt::format(
      "these operators have versions newer than the passes know, and are left alone: {}. Update "
      "onnx-rewrite, "
      "or export for an older opset",
      fmt::join(listed, ", "));
}

}  // namespace onnx_rewrite
