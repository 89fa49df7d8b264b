// The edits of inputs, outputs and metadata that a user asks for by name.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "interface/interface_map.h"
#include "ir/model.h"
#include "rewrite/report.h"

namespace onnx_rewrite {

inline constexpr std::string_view kEditInterface = "edit-interface";

/// As the user wrote them. Names may hold `,` and `=`, so only the model tells where each one ends.
struct InterfaceEdits {
  std::vector<std::string> input_values;
  bool freezes_defaults = false;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> added_outputs;
  std::vector<std::string> renames;
  std::vector<std::pair<std::string, std::string>> metadata;

  bool cuts() const { return !inputs.empty() || !outputs.empty(); }
  /// Whether a value may go, or change its name or its role.
  bool changes_values() const {
    return cuts() || freezes_defaults || !input_values.empty() || !renames.empty();
  }
  bool empty() const { return !changes_values() && added_outputs.empty() && metadata.empty(); }
};

/// Makes the edits in the order of the fields. Throws a usage error for one that does not fit the model.
InterfaceMap apply_edits(std::unique_ptr<Model>& model, const InterfaceEdits& edits, PassReport& report);

/// Reports an edit that belongs to no node. `kind` stands in place of an operator, such as `input`.
void note_edit(PassReport& report, std::string_view kind, std::string_view name, std::string detail);

/// Whether the remark came from `note_edit`.
bool is_edit_note(const Remark& remark);

}  // namespace onnx_rewrite
