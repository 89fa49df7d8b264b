#include "interface/narrow_io.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "analysis/constants.h"
#include "analysis/ranges/ranges.h"
#include "ir/names.h"
#include "rewrite/redirect.h"

namespace onnx_rewrite {
namespace {

class InterfaceNarrower {
 public:
  explicit InterfaceNarrower(Model& model) : model_(model), graph_(model.edit(model.graph())) {
    for (const Declaration& output : graph_.outputs()) ++output_entries_[output.value];
  }

  PassReport run(const AssumedRanges& declared) {
    ShapeAnalysis shapes(model_);
    RangeAnalysis ranges(shapes, declared);
    for (const Declaration& input : graph_.inputs()) {
      if (!input.value->is_removed() && !constant_of(input.value)) judge(input, kInputRemark, ranges);
    }
    for (const Declaration& output : graph_.outputs()) judge(output, kOutputRemark, ranges);
    if (!chosen_.empty()) narrow_chosen();
    return std::move(report_);
  }

 private:
  void judge(const Declaration& entry, std::string_view side, RangeAnalysis& ranges) {
    if (!entry.type || !is_64_bit_integer(entry.type->element)) return;
    const Value& value = *entry.value;
    Remark remark{.node = std::string(value.name()), .op = std::string(side)};
    if (const std::optional<Refusal> refusal = find_objection(value, entry.type->element, ranges)) {
      remark.code = refusal->code;
      remark.detail = refusal->detail;
      report_.declined.push_back(std::move(remark));
      return;
    }
    remark.detail = fmt::format("is now int32, since {}", ranges.describe(value));
    report_.applied.push_back(std::move(remark));
    for (const std::string_view input : ranges.of(value).assumed) report_.assumptions.emplace(input);
    if (is_chosen_.insert(&value).second) chosen_.emplace_back(&value, entry.type->element);
  }

  std::optional<Refusal> find_objection(const Value& value, ElementType type, RangeAnalysis& ranges) {
    if (const Bounds bounds = ranges.of(value).bounds; !fits_int32(bounds))
      return decline(bounds.contains(bounds_of_type(type)) ? "unknown-range" : "too-large", "{}",
                     ranges.describe(value));
    if (value.initializer() || value.sparse_initializer())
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
        add_cast(name, wide, *value, ElementType::kInt32, producer->next());
      } else {
        add_cast(name, *value, wide, type, graph_.nodes().begin().node);
      }
    }
    // A subgraph may state the type of a value that it only reads.
    for_each_graph(model_, [&](const Graph& graph) { state_chosen_as_int32(model_.edit(graph)); });
  }

  void state_chosen_as_int32(Graph& graph) {
    for (const auto* entries : {&graph.inputs(), &graph.outputs(), &graph.value_info()}) {
      for (const Declaration& entry : *entries) {
        if (entry.type && is_chosen_.contains(entry.value))
          graph.set_stated_type(entry, {.element = ElementType::kInt32, .shape = entry.type->shape});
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
  Graph& graph_;
  PassReport report_;
  std::unordered_map<const Value*, int64_t> output_entries_;
  std::vector<std::pair<const Value*, ElementType>> chosen_;  // With the types that they had.
  std::unordered_set<const Value*> is_chosen_;
};

}  // namespace

PassReport narrow_interface(Model& model, const AssumedRanges& declared) {
  return InterfaceNarrower(model).run(declared);
}

}  // namespace onnx_rewrite
