#include "interface/edits.h"

#include <algorithm>
#include <array>

#include "fail.h"
#include "interface/cut.h"
#include "interface/fixed_inputs.h"
#include "interface/rename.h"
#include "interface/value_names.h"
#include "io/model_notes.h"

namespace onnx_rewrite {
namespace {

void edit_metadata(Model& model, const InterfaceEdits& edits, PassReport& report) {
  const std::map<std::string, std::string> last(edits.metadata.rbegin(), edits.metadata.rend());
  for (const auto& [key, value] : last) {
    if (set_metadata(model, key, value))
      note_edit(report, "metadata", key, value.empty() ? "was removed" : "was set");
  }
}

/// An annotation goes with its tensor, and follows a new name.
void update_annotations(std::vector<Annotation>& annotations, const ValueNames& names_before) {
  std::erase_if(annotations, [&](const Annotation& annotation) {
    return std::ranges::any_of(annotation.names, [&](const std::string& name) {
      const Value* value = names_before.find(name);
      return value && value->is_removed();
    });
  });
  for (Annotation& annotation : annotations) {
    for (std::string& name : annotation.names) {
      if (const Value* value = names_before.find(name)) name = value->name();
    }
  }
}

InterfaceMap edit_values(std::unique_ptr<Model>& model, const InterfaceEdits& edits, PassReport& report) {
  std::vector<Annotation> annotations = take_annotations(model);
  const ValueNames names(*model);
  InterfaceMap map;
  fix_inputs(*model, edits.input_values, map, report);
  if (edits.freezes_defaults) freeze_defaults(*model, map, report);
  cut(*model, edits, annotations, map, report);
  rename_interface(*model, edits.renames, map, report);
  update_annotations(annotations, names);
  put_annotations(model, annotations);
  return map;
}

}  // namespace

InterfaceMap apply_edits(std::unique_ptr<Model>& model, const InterfaceEdits& edits, PassReport& report) {
  if (edits.changes_values() && has_training_steps(*model)) {
    fail(
        ErrorKind::kUnreadableInput,
        "the model has training steps, which refer to its values by name, so its interface cannot be edited. "
        "Export it for inference");
  }
  InterfaceMap map;
  if (edits.changes_values() || !edits.added_outputs.empty()) map = edit_values(model, edits, report);
  edit_metadata(*model, edits, report);
  return map;
}

void note_edit(PassReport& report, std::string_view kind, std::string_view name, std::string detail) {
  report.applied.push_back({.node = std::string(name), .op = std::string(kind), .detail = std::move(detail)});
}

bool is_edit_note(const Remark& remark) {
  constexpr auto kKinds =
      std::to_array<std::string_view>({"input", "output", "dimension", "metadata", "graph"});
  return remark.rule == kEditInterface && std::ranges::count(kKinds, remark.op) > 0;
}

}  // namespace onnx_rewrite
