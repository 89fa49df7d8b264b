// Edits the inputs, the outputs and the metadata, as the options say. The edits are in src/interface.
//
//   --inputs a --outputs b --rename b=features:   x -> Relu -> a -> Tanh -> b -> Softmax -> y
//                                            =>                a -> Tanh -> features
#include <memory>
#include <string>
#include <vector>

#include "fail.h"
#include "interface/edits.h"
#include "options/values.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace {

template <std::vector<std::string> InterfaceEdits::* kField>
void add_names(PassOptions& options, const std::string& text) {
  if (parse_list(text).empty()) fail(ErrorKind::kUsage, "'{}' names nothing. Give the names of values", text);
  (options.edit<InterfaceEdits>().*kField).push_back(text);
}

template <std::vector<std::string> InterfaceEdits::* kField>
void add_pair(PassOptions& options, const std::string& text) {
  if (text.find_first_of("=:") == std::string::npos)
    fail(ErrorKind::kUsage, "'{}' has no '='. Write the name, '=' and what it is to be", text);
  (options.edit<InterfaceEdits>().*kField).push_back(text);
}

void add_metadata(PassOptions& options, const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    fail(ErrorKind::kUsage, "'{}' is not of the form KEY=VALUE", text);
  options.edit<InterfaceEdits>().metadata.emplace_back(text.substr(0, equals), text.substr(equals + 1));
}

void set_freeze_defaults(PassOptions& options, const std::string& /*text*/) {
  options.edit<InterfaceEdits>().freezes_defaults = true;
}

PassOption repeatable(OptionSpec spec, decltype(PassOption::set) set) {
  spec.is_repeatable = true;
  return {std::move(spec), set};
}

void edit_model(std::unique_ptr<Model>& model, const PassOptions& options, PassReport& report) {
  apply_edits(model, options.get<InterfaceEdits>(), report);
}

}  // namespace

Pass edit_interface_pass() {
  using Edits = InterfaceEdits;
  return {
      .name = kEditInterface,
      .summary = "Cut the model, and edit its inputs, outputs and metadata",
      .phase = Phase::kInterface,
      .rewrite_model = edit_model,
      .options = {
          repeatable({"input-value", "NAME=VALUE", "Turn an input into a constant: numbers, or a .npy file"},
                     add_pair<&Edits::input_values>),
          {{"freeze-defaults", "", "Turn the initializers that are listed as inputs into constants"},
           set_freeze_defaults},
          repeatable({"inputs", kListPlaceholder, "The new inputs, which may be inner values"},
                     add_names<&Edits::inputs>),
          repeatable(
              {"outputs", kListPlaceholder, "The new outputs, which may be inner values; the rest goes"},
              add_names<&Edits::outputs>),
          repeatable({"add-output", "NAME", "Make an inner value an output too"},
                     add_names<&Edits::added_outputs>),
          repeatable({"rename", "OLD=NEW", "Rename an input, an output or a dimension"},
                     add_pair<&Edits::renames>),
          repeatable(
              {"metadata", "KEY=VALUE", "Set an entry of the model's metadata; an empty value removes it"},
              add_metadata),
      }};
}

}  // namespace onnx_rewrite
