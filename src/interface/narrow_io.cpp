#include "interface/narrow_io.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "analysis/constants/constants.h"
#include "analysis/ranges/ranges.h"
#include "ir/names.h"
#include "rewrite/apply/redirect.h"

namespace onnx_rewrite {
namespace {

class InterfaceNarrower {
 public:
  InterfaceNarrower(Model& model, const InterfaceNarrowing& narrowing)
      : model_(model), narrowing_(narrowing), graph_(model.edit(model.graph())) {
    for (const Declaration& output : graph_.outputs()) ++output_entries_[output.value];
  }

  PassReport run() {
    for (const Declaration* input : open_inputs(graph_)) judge(*input, kInputRemark);
    for (const Declaration& output : graph_.outputs()) judge(output, kOutputRemark);
    if (!chosen_.empty()) narrow_chosen();
    return std::move(report_);
  }

 private:
  void judge(const Declaration& entry, std::string_view side) {
    if (!entry.type || !narrowing_.is_wide_type(entry.type->element)) return;
    const Value& value = *entry.value;
    Remark remark{.node = std::string(value.name()), .op = std::string(side)};
    const OrRefusal<std::string> verdict = narrowing_.judge(value, entry.type->element);
    if (auto refusal = verdict ? find_objection(value) : verdict.refusal()) {
      remark.code = refusal->code;
      remark.detail = refusal->detail;
      report_.declined.push_back(std::move(remark));
      return;
    }
    remark.detail = *verdict;
    report_.applied.push_back(std::move(remark));
    if (is_chosen_.insert(&value).second) chosen_.emplace_back(&value, entry.type->element);
  }

  std::optional<Refusal> find_objection(const Value& value) {
    if (value.is_stored())
      return decline("stored-value", "the model stores a value for it, which keeps its type");
    if (std::ranges::count(value.uses(), nullptr, &Use::node) > output_entries_[&value])
      return decline("stored-value", "an annotation or a training step refers to it by name");
    const Operator* cast = model_.find_operator("", "Cast");
    if (cast && cast->function)
      return decline("shadowed-operator",
                     "the rewrite needs Cast, and the model has a function of that name");
    if (graph_.opset() < 6) return decline("no-kernel", "ONNX Runtime has no Cast before opset 6");
    return std::nullopt;
  }

  void narrow_chosen() {
    NameAllocator names(model_);
    for (const auto& [value, type] : chosen_) {
      const Node* producer = value->producer();
      if (!producer && std::ranges::none_of(value->uses(), &Use::node)) continue;
      const Value& wide =
          graph_.add_value(names.value_name(fmt::format("{}_{}", value->name(), type_name(type))));
      move_readers(model_, *value, wide);
      const std::string_view name = names.node_name(fmt::format("{}/Cast", value->name()));
      if (producer) {
        graph_.replace_output(*value, wide);
        add_cast(name, wide, *value, narrowing_.type, producer->next());
      } else {
        add_cast(name, *value, wide, type, graph_.nodes().begin().node);
      }
    }
    // A subgraph may state the type of a value that it only reads.
    for_each_graph(model_, [&](const Graph& graph) { restate_chosen(model_.edit(graph)); });
  }

  void restate_chosen(Graph& graph) {
    for (const auto* entries : {&graph.inputs(), &graph.outputs(), &graph.value_info()}) {
      for (const Declaration& entry : *entries) {
        if (entry.type && is_chosen_.contains(entry.value))
          graph.set_stated_type(entry, {.element = narrowing_.type, .shape = entry.type->shape});
      }
    }
  }

  void add_cast(std::string_view name, const Value& from, const Value& to, ElementType type,
                const Node* successor) {
    const Node& cast =
        graph_.add_node(model_.intern_operator("", "Cast"), name, {}, std::vector{&to}, successor);
    graph_.connect(cast, std::vector{&from}, {{"to", static_cast<int64_t>(type)}});
  }

  Model& model_;
  const InterfaceNarrowing& narrowing_;
  Graph& graph_;
  PassReport report_;
  std::unordered_map<const Value*, int64_t> output_entries_;
  std::vector<std::pair<const Value*, ElementType>> chosen_;  // With the types that they had.
  std::unordered_set<const Value*> is_chosen_;
};

}  // namespace

PassReport narrow_interface(Model& model, const InterfaceNarrowing& narrowing) {
  return InterfaceNarrower(model, narrowing).run();
}

PassReport narrow_interface(Model& model, const AssumedRanges& declared) {
  ShapeAnalysis shapes(model);
  RangeAnalysis ranges(shapes, declared);
  std::map<std::string, const ValueRange*> range_by_name;
  const auto judge = [&](const Value& value, ElementType type) -> OrRefusal<std::string> {
    const Bounds& bounds = (range_by_name[std::string(value.name())] = &ranges.of(value))->bounds;
    if (fits_int32(bounds)) return fmt::format("is now int32, since {}", ranges.describe(value));
    return decline(bounds.contains(bounds_of_type(type)) ? "unknown-range" : "too-large", "{}",
                   ranges.describe(value));
  };
  PassReport report = narrow_interface(model, {ElementType::kInt32, is_64_bit_integer, judge});
  for (const Remark& remark : report.applied) {
    for (const std::string_view input : range_by_name.at(remark.node)->assumed)
      report.assumptions.emplace(input);
  }
  return report;
}

}  // namespace onnx_rewrite
