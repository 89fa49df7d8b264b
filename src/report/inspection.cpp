#include "report/inspection.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "analysis/constants/constants.h"
#include "io/text_view.h"
#include "report/json.h"
#include "report/layout.h"
#include "report/summary.h"

namespace onnx_rewrite {
namespace {

/// An initializer that is listed as an input only because IR 3 demands it is not part of the interface.
std::vector<Port> ports_of(const std::deque<Declaration>& declarations, bool are_inputs) {
  std::vector<Port> ports;
  for (const Declaration& declaration : declarations) {
    const Value& value = *declaration.value;
    if (are_inputs && constant_of(&value)) continue;
    ports.push_back({std::string(value.name()), type_text(declaration), are_inputs && is_overridable(value)});
  }
  return ports;
}

/// The widest node of each of the operators that have the widest ones.
std::vector<WideNode> widest_nodes(const Model& model, ValueList (Node::*side)() const, size_t least_width) {
  constexpr size_t kMostListed = 5;
  std::map<std::string, WideNode> widest_of_operator;
  for_each_graph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      const size_t width = (node.*side)().size();
      if (width < least_width) continue;
      WideNode& widest = widest_of_operator[node.op().qualified_name()];
      if (width > widest.width) widest = {remark_on(node, {}), width};
    }
  });
  std::vector<WideNode> nodes;
  nodes.reserve(widest_of_operator.size());
  for (const auto& [op, node] : widest_of_operator) nodes.push_back(node);
  std::ranges::stable_sort(nodes, std::greater(), &WideNode::width);
  nodes.resize(std::min(nodes.size(), kMostListed));
  return nodes;
}

std::string domain_text(const std::string& domain) { return domain.empty() ? "ai.onnx" : domain; }

std::vector<Row> overview_rows(const Inspection& found) {
  std::vector<std::string> opsets;
  for (const auto& [domain, version] : found.header.opsets)
    opsets.push_back(fmt::format("{} {}", domain_text(domain), version));
  const Statistics& statistics = found.figures.statistics;
  std::vector<Row> rows{{"IR version", std::to_string(found.header.ir_version)},
                        {"opsets", fmt::format("{}", fmt::join(opsets, ", "))},
                        {"nodes", std::to_string(statistics.nodes)},
                        {"initializers", std::to_string(statistics.initializers)},
                        {"size", fmt::format("{}, of which weights {}", size_text(found.figures.bytes),
                                             size_text(statistics.weight_bytes))}};
  const Cost& cost = *found.figures.cost;
  rows.push_back({"parameters", count_text(cost.parameters)});
  if (cost.multiply_adds) rows.push_back({"multiply-adds", count_text(*cost.multiply_adds)});
  if (cost.peak_activation_bytes)
    rows.push_back({"activations", size_text(*cost.peak_activation_bytes) + " at their peak"});
  if (found.functions > 0) rows.push_back({"functions", std::to_string(found.functions)});
  if (!found.data_files.empty()) rows.push_back({"data files", std::to_string(found.data_files.size())});
  if (!found.header.producer.empty()) rows.push_back({"producer", found.header.producer});
  return rows;
}

std::vector<Row> rows_of(const std::vector<Port>& ports) {
  std::vector<Row> rows;
  rows.reserve(ports.size());
  for (const Port& port : ports)
    rows.push_back({port.name, port.type + (port.has_default ? ", with a default" : "")});
  return rows;
}

std::vector<Row> rows_of(const std::vector<WideNode>& nodes) {
  std::vector<Row> rows;
  rows.reserve(nodes.size());
  for (const WideNode& wide : nodes) rows.push_back({std::to_string(wide.width), node_text(wide.node)});
  return rows;
}

std::vector<Row> rows_of(const std::map<std::string, int64_t>& operators) {
  std::vector<std::pair<std::string, int64_t>> sorted(operators.begin(), operators.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<Row> rows;
  rows.reserve(sorted.size());
  for (const auto& [op, count] : sorted) rows.push_back({op, std::to_string(count)});
  return rows;
}

Json json_of(const std::vector<Port>& ports) {
  Json list = Json::array();
  for (const Port& port : ports)
    list.push_back({{"name", port.name}, {"type", port.type}, {"has_default", port.has_default}});
  return list;
}

Json json_of(const std::vector<WideNode>& nodes) {
  Json list = Json::array();
  for (const auto& [node, width] : nodes) {
    list.push_back({{"node", node.node}, {"op", node.op}, {"graph", node.graph}, {"count", width}});
  }
  return list;
}

}  // namespace

Inspection inspect(const LoadedModel& loaded) {
  const Model& model = *loaded.model;
  Inspection found{.header = model.header(),
                   .figures = {measure(model), loaded.files.total_size(), cost_of(model)},
                   .functions = model.functions().size(),
                   .inputs = ports_of(model.graph().inputs(), true),
                   .outputs = ports_of(model.graph().outputs(), false),
                   .most_inputs = widest_nodes(model, &Node::inputs, 3),
                   .most_outputs = widest_nodes(model, &Node::outputs, 2)};
  for (const auto& [location, file] : loaded.files.data) found.data_files.push_back(location);
  return found;
}

std::string summary(const Inspection& found, bool has_bold_headings) {
  std::string text = table(overview_rows(found));
  const auto section = [&](std::string_view heading, const std::vector<Row>& rows) {
    if (!rows.empty())
      text += fmt::format("\n{}\n{}",
                          has_bold_headings ? fmt::format("\x1b[1m{}\x1b[0m", heading) : std::string(heading),
                          table(rows, "  "));
  };
  section("inputs", rows_of(found.inputs));
  section("outputs", rows_of(found.outputs));
  section("operators", rows_of(found.figures.statistics.operators));
  section("most outputs", rows_of(found.most_outputs));
  section("most inputs", rows_of(found.most_inputs));
  return text;
}

Json to_json(const Inspection& found) {
  Json model{{"ir_version", found.header.ir_version}, {"producer", found.header.producer}};
  for (const auto& [domain, version] : found.header.opsets) model["opsets"][domain_text(domain)] = version;
  model.update(to_json(found.figures));
  model["functions"] = found.functions;
  model["data_files"] = found.data_files;
  model["inputs"] = json_of(found.inputs);
  model["outputs"] = json_of(found.outputs);
  model["most_inputs"] = json_of(found.most_inputs);
  model["most_outputs"] = json_of(found.most_outputs);
  return model;
}

}  // namespace onnx_rewrite
