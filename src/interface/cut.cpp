#include "interface/cut.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <ranges>

#include "analysis/constants/constants.h"
#include "analysis/shapes/onnx_inference.h"
#include "analysis/shapes/shapes.h"
#include "analysis/shapes/symbol_names.h"
#include "fail.h"
#include "interface/prune.h"
#include "interface/value_info.h"
#include "interface/value_names.h"
#include "io/text_view.h"
#include "io/value_messages.h"
#include "ir/names.h"

namespace onnx_rewrite {
namespace {

/// Inference gives no name to a size that several inputs share.
void keep_stated_names(const StatedType& stated, StatedType& inferred) {
  if (!stated.shape || stated.shape->size() != inferred.shape->size()) return;
  for (size_t axis = 0; axis < stated.shape->size(); ++axis) {
    StatedDim& dim = (*inferred.shape)[axis];
    if (dim == StatedDim()) dim.symbol = (*stated.shape)[axis].symbol;
  }
}

using KeptValues = absl::flat_hash_set<const Value*>;

/// Entries for values that join the interface.
class NewEntries {
 public:
  explicit NewEntries(const Model& model)
      : shapes_(model, ShapeAnalysis::Trust::kShapesToo), names_(model, inferred(model)) {}

  /// Its doc string and metadata come along from `value_info`, and so does what inference cannot tell.
  Declaration of(const Value& value) {
    Declaration entry = value.declaration() ? *value.declaration() : Declaration{.value = &value};
    const Facts& facts = shapes_.of(value);
    if (!facts.container_type.empty()) {
      entry.encoded = encoded_with_type(entry, facts.container_type);
      return entry;
    }
    StatedType type = names_.state(facts);
    if (entry.type && type.element == ElementType::kUndefined) type.element = entry.type->element;
    if (entry.type && !type.shape) type.shape = entry.type->shape;
    if (entry.type) keep_stated_names(*entry.type, type);
    if (type.element != ElementType::kUndefined) entry.type = std::move(type);
    return entry;
  }

 private:
  ShapeAnalysis& inferred(const Model& model) {
    for_each_value(model.graph(), [&](const Value& value) { shapes_.of(value); });
    return shapes_;
  }

  ShapeAnalysis shapes_;
  SymbolNames names_;
};

void require_type(const Declaration& entry, std::string_view option) {
  if (entry.type ? entry.type->element != ElementType::kUndefined : !container_type_of(entry).empty()) return;
  fail(ErrorKind::kUnreadableInput,
       "{}: the type of '{}' cannot be inferred, since it comes from an operator that ONNX does not know. "
       "State "
       "it in the model's value_info, or name another value",
       option, entry.value->name());
}

class Cutter {
 public:
  Cutter(Model& model, InterfaceMap& map, PassReport& report)
      : model_(model), graph_(model.edit(model.graph())), names_(model), map_(map), report_(report) {}

  void run(const InterfaceEdits& edits, std::span<const Annotation> annotations) {
    const std::vector<const Value*> inputs = names_.resolve(edits.inputs, "--inputs");
    const std::vector<const Value*> outputs = chosen_outputs(edits);
    const size_t nodes_before = std::ranges::distance(graph_.nodes());
    set_inputs(inputs);
    set_outputs(outputs, edits.outputs.empty() ? "--add-output" : "--outputs");
    map_.is_cut = true;
    if (!edits.cuts()) return;

    drop_the_rest({inputs.begin(), inputs.end()}, annotations);
    if (!inputs.empty()) require_no_other_input({inputs.begin(), inputs.end()});
    if (const size_t dropped = nodes_before - std::ranges::distance(graph_.nodes()); dropped > 0)
      note_edit(report_, "graph", "main", fmt::format("lost {} of its {} nodes", dropped, nodes_before));
    if (map_.cut_inputs.empty()) return;
    PassReport unreported;  // What is stated may have followed from the part that is gone.
    update_value_info(model_, ValueInfoScope::kWhatIsStated, unreported);
  }

 private:
  std::vector<const Value*> chosen_outputs(const InterfaceEdits& edits) const {
    std::vector<const Value*> outputs = names_.resolve(edits.outputs, "--outputs");
    if (outputs.empty())
      std::ranges::transform(graph_.outputs(), std::back_inserter(outputs), &Declaration::value);
    const KeptValues listed(outputs.begin(), outputs.end());
    std::ranges::copy_if(names_.resolve(edits.added_outputs, "--add-output"), std::back_inserter(outputs),
                         [&](const Value* value) { return !listed.contains(value); });
    return outputs;
  }

  /// The chosen ones come first. The others stay until it is known whether they are needed.
  void set_inputs(const std::vector<const Value*>& chosen) {
    if (chosen.empty()) return;
    NewEntries entries(model_);
    std::vector<Declaration> inputs;
    for (const Value* value : chosen) {
      if (map_.fixed.contains(std::string(value->name())) && map_.fixed.at(std::string(value->name())))
        fail(ErrorKind::kUsage, "--inputs: '{}' also has an --input-value. Leave one out", value->name());
      inputs.push_back(is_fed(*value) ? *value->declaration() : entries.of(*value));
      require_type(inputs.back(), "--inputs");
    }
    NameAllocator fresh_names(model_);
    for (const Declaration& input : inputs) {
      if (!is_fed(*input.value)) detach(input, fresh_names);
    }
    const KeptValues listed(chosen.begin(), chosen.end());
    std::ranges::copy_if(present_inputs(model_), std::back_inserter(inputs),
                         [&](const Declaration& input) { return !listed.contains(input.value); });
    note_order("inputs", graph_.inputs(), inputs);
    graph_.set_inputs(std::move(inputs));
  }

  static bool is_fed(const Value& value) {
    return value.is_graph_input() && (!value.is_stored() || is_overridable(value));
  }

  /// Its producer may stay for the sake of another output.
  void detach(const Declaration& input, NameAllocator& fresh_names) {
    const Value& value = *input.value;
    if (value.producer()) {
      graph_.replace_output(value, graph_.add_value(fresh_names.value_name(value.name())));
    } else {
      graph_.replace_initializer(value, nullptr);
    }
    map_.cut_inputs.emplace(value.name());
    note_edit(report_, "input", value.name(), fmt::format("is new, as {}", type_text(input)));
  }

  void set_outputs(const std::vector<const Value*>& chosen, std::string_view option) {
    std::map<const Value*, Declaration> before;
    for (const Declaration& output : graph_.outputs()) before.emplace(output.value, output);
    NewEntries entries(model_);
    std::vector<Declaration> outputs;
    for (const Value* value : chosen) {
      if (before.contains(value)) {
        outputs.push_back(before.at(value));
        continue;
      }
      require_type(outputs.emplace_back(entries.of(*value)), option);
      note_edit(report_, "output", value->name(), fmt::format("is new, as {}", type_text(outputs.back())));
    }
    const KeptValues listed(chosen.begin(), chosen.end());
    for (const Declaration& output : graph_.outputs()) {
      if (!listed.contains(output.value)) note_edit(report_, "output", output.value->name(), "was dropped");
    }
    note_order("outputs", graph_.outputs(), outputs);
    graph_.set_outputs(std::move(outputs));
  }

  void note_order(std::string_view what, const std::deque<Declaration>& before,
                  const std::vector<Declaration>& after) {
    if (before.size() == after.size() &&
        !std::ranges::equal(before, after, {}, &Declaration::value, &Declaration::value) &&
        report_.applied.empty())
      note_edit(report_, "graph", "main", fmt::format("has its {} in a new order", what));
  }

  void drop_the_rest(KeptValues kept, std::span<const Annotation> annotations) {
    for (const Node& node : graph_.nodes()) {
      if (std::ranges::count(node.outputs(), nullptr) == std::ssize(node.outputs())) graph_.remove(node);
    }
    std::vector<const Value*> values;
    for_each_value(graph_, [&](const Value& value) { values.push_back(&value); });
    const std::vector<const Value*> unread = remove_unread_nodes(model_, std::move(values));
    for (const Annotation& annotation : annotations) keep_parameters(annotation, kept);
    for (const Value* value : unread | std::views::reverse) {
      if (kept.contains(value)) continue;
      if (!value->is_stored()) note_edit(report_, "input", value->name(), "was dropped");
      graph_.remove(*value);
    }
    graph_.set_inputs(present_inputs(model_));
    remove_uncalled_functions(model_);
  }

  void keep_parameters(const Annotation& annotation, KeptValues& kept) const {
    const Value* tensor = names_.find(annotation.names.front());
    if (!tensor || !(is_read(tensor) || tensor->producer() || kept.contains(tensor))) return;
    for (const std::string& name : annotation.names) {
      if (const Value* value = names_.find(name); value && value->is_stored()) kept.insert(value);
    }
  }

  void require_no_other_input(const KeptValues& chosen) const {
    std::vector<std::string_view> missing;
    for (const Declaration& input : graph_.inputs()) {
      if (!chosen.contains(input.value) && !input.value->is_stored()) missing.push_back(input.value->name());
    }
    if (missing.empty()) return;
    fail(
        ErrorKind::kUsage,
        "--inputs: the outputs also depend on '{}'. Add that to --inputs, fix it with --input-value, or name "
        "other --outputs",
        fmt::join(missing, "', '"));
  }

  Model& model_;
  Graph& graph_;
  ValueNames names_;
  InterfaceMap& map_;
  PassReport& report_;
};

}  // namespace

void cut(Model& model, const InterfaceEdits& edits, std::span<const Annotation> annotations,
         InterfaceMap& map, PassReport& report) {
  if (edits.cuts() || !edits.added_outputs.empty()) Cutter(model, map, report).run(edits, annotations);
}

void expose_values(Model& model, ValueList values) {
  NewEntries entries(model);
  std::vector<Declaration> outputs;
  for (const Value* value : values) outputs.push_back(entries.of(*value));
  model.edit(model.graph()).set_outputs(std::move(outputs));
}

}  // namespace onnx_rewrite
