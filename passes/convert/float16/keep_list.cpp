#include "passes/convert/float16/keep_list.h"

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/operators/schemas.h"
#include "fail.h"
#include "target/advice.h"

namespace onnx_rewrite::float16 {
namespace {

/// Exporters name nodes by their modules, as in `/layer.0/attention/MatMul`, and so do our rewrites by their
/// subjects.
std::vector<std::string_view> names_of(const Node& node) {
  std::vector<std::string_view> names{node.label(), node.op().name};
  if (node.is("Gemm")) names.emplace_back("MatMul");  // -O makes one of a MatMul and its bias.
  for (const Value* input : node.inputs()) {
    if (input && input->is_graph_input()) names.push_back(input->name());
  }
  for (const Value* output : node.outputs()) {
    if (output) names.push_back(output->name());
  }
  for (size_t end = 1; end < node.label().size(); ++end) {
    if (node.label()[end] == '/')
      names.insert(names.end(), {node.label().substr(0, end), node.label().substr(0, end + 1)});
  }
  return names;
}

[[noreturn]] void fail_unknown(std::string_view entry, const std::set<std::string_view>& names) {
  constexpr size_t kMostListed = 5;
  std::vector<std::pair<size_t, std::string_view>> by_distance;
  by_distance.reserve(names.size());
  for (const std::string_view name : names) by_distance.emplace_back(edit_distance(entry, name), name);
  std::ranges::sort(by_distance);
  std::string nearest;
  for (const auto& [distance, name] : std::span(by_distance).first(std::min(kMostListed, by_distance.size())))
    nearest += fmt::format("{}'{}'", nearest.empty() ? " The nearest are " : ", ", name);
  fail(ErrorKind::kUsage,
       "--keep-float: the model has no node or operator '{}', or an earlier pass merged it away.{}", entry,
       nearest);
}

}  // namespace

std::string_view entry_for(const Node& node, const Float16Options& options) {
  if (options.kept.empty()) return "";
  for (const std::string_view name : names_of(node)) {
    if (options.kept.contains(name)) return name;
  }
  return "";
}

void require_known_entries(const Model& model, const Float16Options& options) {
  if (options.kept.empty()) return;
  std::set<std::string_view> names;
  for_each_graph(model, [&](const Graph& graph) {
    for (const Declaration& input : graph.inputs()) names.insert(input.value->name());
    for (const Node& node : graph.nodes()) {
      const std::vector<std::string_view> own = names_of(node);
      names.insert(own.begin(), own.end());
    }
  });
  for (const std::string& entry : options.kept) {
    if (!names.contains(entry) && !is_onnx_operator("", entry)) fail_unknown(entry, names);
  }
}

}  // namespace onnx_rewrite::float16
