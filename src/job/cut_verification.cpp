#include "job/cut_verification.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "fail.h"
#include "io/writer.h"
#include "job/interface_flaws.h"

namespace onnx_rewrite {
namespace {

/// As test data spells a name.
std::string without_punctuation(std::string name) {
  std::ranges::replace_if(name, [](char letter) { return !absl::ascii_isalnum(letter); }, '_');
  return name;
}

bool is_cut_input(const std::string& name, const InterfaceMap& map) {
  return std::ranges::any_of(map.cut_inputs, [&](const std::string& input) {
    return without_punctuation(map.new_name(input)) == without_punctuation(name) ||
           (map.old_name(name) == name && without_punctuation(input) == without_punctuation(name));
  });
}

bool has_data_for_cut(const VerifyOptions& options, const InterfaceMap& map) {
  const auto is_for_cut = [&](const std::filesystem::path& file) {
    return is_cut_input(file.stem().string(), map);
  };
  return std::ranges::any_of(options.data, [&](const std::filesystem::path& path) {
    std::error_code no_folder;
    const std::filesystem::recursive_directory_iterator files(path, no_folder);
    return no_folder ? is_for_cut(path) : std::any_of(begin(files), end(files), is_for_cut);
  });
}

/// Moves the options that are about the original's inputs out of `options`.
VerifyOptions take_options_for_original(VerifyOptions& options, const Model& candidate,
                                        const InterfaceMap& map) {
  VerifyOptions first = options;
  (has_data_for_cut(options, map) ? first : options).data.clear();
  std::set<std::string_view> inputs{""};
  for (const Declaration& input : candidate.graph().inputs()) inputs.insert(input.value->name());
  std::erase_if(options.shapes, [&](const auto& shape) { return !inputs.contains(shape.first); });
  std::erase_if(first.shapes, [&](const auto& shape) { return inputs.contains(shape.first); });
  std::erase_if(first.ranges, [&](const AssumedRange& range) { return is_cut_input(range.input, map); });
  return first;
}

}  // namespace

bool chooses_values_at_cut(const InterfacePhase& interface) {
  const RewriteRequest& request = interface.request;
  const InterfaceMap& map = interface.map;
  if (map.cut_inputs.empty()) return false;
  return !request.pins.empty() || has_data_for_cut(*request.verify, map) ||
         std::ranges::any_of(request.verify->shapes,
                             [&](const auto& shape) { return is_cut_input(shape.first, map); }) ||
         std::ranges::any_of(request.pass_options.assumed_ranges,
                             [&](const AssumedRange& range) { return is_cut_input(range.input, map); });
}

Verifier verifier_from_cut(const Runtime& runtime, const InputFilePtr& input, const Model& candidate,
                           const InterfacePhase& interface, const RewriteRequest& request,
                           VerifyOptions options) {
  LoadedModel edited = load_repaired(input);
  const InterfaceMap edits = edit_named_values(edited.model, request).map;
  const ScratchModel copy(encode_model(*edited.model, CheckDepth::kNone), edited.files);
  const Verification first = Verifier(runtime, load_repaired(input), *edited.model,
                                      take_options_for_original(options, candidate, edits), edits)
                                 .verify(load_model(open_model(copy.path())), {});
  if (first.status != Verification::Status::kPassed) {
    fail(ErrorKind::kBadResult,
         "the cut model differs from the original, so nothing was written: {}. Please report it as a fault "
         "in onnx-rewrite",
         first.reason);
  }
  return {runtime,
          load_model(open_model(copy.path())),
          candidate,
          options,
          {.batches = interface.map.batches, .extents = interface.map.extents}};
}

}  // namespace onnx_rewrite
