#include "verify/inputs/test_data.h"

#include <algorithm>
#include <cctype>
#include <system_error>

#include "analysis/ranges/integer_tensors.h"
#include "fail.h"
#include "io/npy.h"
#include "verify/type_bridge.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOption = "--test-data";

/// A value's name may hold characters that a file's cannot.
std::string as_file_name(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

/// By the name in the file, the name of the file or the array, its number as in `input_0.pb` and `arr_0`, or
/// for want of another.
const InputSpec& input_for(std::string_view stem, std::string_view inner_name, const Interface& interface) {
  const std::vector<InputSpec>& inputs = interface.inputs;
  for (const std::string_view name : {inner_name, stem}) {
    const auto found = std::ranges::find(inputs, name, &InputSpec::name);
    if (found != inputs.end()) return *found;
  }
  std::vector<const InputSpec*> required;
  for (const InputSpec& input : inputs) {
    if (as_file_name(input.name) == as_file_name(stem)) return input;
    if (!input.has_default) required.push_back(&input);
  }
  for (size_t i = 0; i < required.size(); ++i) {
    if (required.size() == 1 || stem == fmt::format("input_{}", i) || stem == fmt::format("arr_{}", i))
      return *required[i];
  }
  return interface.input(stem, kOption);
}

void require_declared_range(const fs::path& file, const InputSpec& input, const Tensor& tensor) {
  if (!input.declared || tensor.element_count() == 0) return;
  const Bounds declared{input.declared->least, input.declared->most};
  if (const Bounds held = bounds_of_elements(tensor); !declared.contains(held)) {
    fail(ErrorKind::kUsage,
         "{}: '{}' spans {}, and --assume-range keeps '{}' in {}. Declare a range that holds it", kOption,
         file.string(), bounds_text(held), input.name, bounds_text(declared));
  }
}

/// Without an `array` of NumPy's, the file is one of ONNX's.
RunValue read_value(const fs::path& file, const TensorPtr& array, const InputSpec& input, DataTypes types) {
  if (!input.type || (array && input.type->is_sequence)) {
    fail(ErrorKind::kUsage, "{}: '{}' cannot hold the input '{}', which is no tensor", kOption, file.string(),
         input.name);
  }
  RunValue sequence{.kind = RunValue::Kind::kSequence};
  for (TensorPtr tensor : array ? std::vector{array} : read_tensors(file, *input.type)) {
    const ElementType wanted = input.type->tensor.element;
    if (types == DataTypes::kWiderToo && is_narrowed(tensor->type, wanted)) tensor = retyped(tensor, wanted);
    if (tensor->type != wanted) {
      fail(ErrorKind::kUsage, "{}: '{}' holds {}, and the input '{}' is {}. Save it in that type", kOption,
           file.string(), type_name(tensor->type), input.name, type_name(wanted));
    }
    if (!input.type->is_sequence) require_fitting_shape(input, tensor->dims, kOption);
    require_declared_range(file, input, *tensor);
    sequence.items.push_back({.tensor = tensor});
  }
  if (sequence.items.empty() && input.type->is_optional) return {.kind = RunValue::Kind::kAbsent};
  return input.type->is_sequence ? sequence : sequence.items.front();
}

bool is_value_file(const fs::path& path) { return path.extension() == ".npy" || path.extension() == ".pb"; }

void add_value(const fs::path& file, const InputSpec& input, RunValue value, DataSet& set) {
  if (set.feeds.emplace(input.name, std::move(value)).second) return;
  fail(ErrorKind::kUsage,
       "{}: '{}' is a second value for the input '{}'. Give each set its own folder or .npz file", kOption,
       file.string(), input.name);
}

DataSet read_set(std::string label, std::span<const fs::path> files, const Interface& interface,
                 DataTypes types) {
  DataSet set{std::move(label)};
  for (const fs::path& file : files) {
    const bool is_npy = file.extension() == ".npy";
    const InputSpec& input = input_for(file.stem().string(), is_npy ? "" : read_tensor_name(file), interface);
    add_value(file, input, read_value(file, is_npy ? read_npy(file) : nullptr, input, types), set);
  }
  return set;
}

/// Other arrays, such as expected outputs, are passed over once every input that needs a value has one.
DataSet read_archive(const fs::path& file, const Interface& interface, DataTypes types) {
  auto arrays = read_npz(file);
  if (arrays.empty()) fail(ErrorKind::kUsage, "{}: '{}' holds no array", kOption, file.string());
  const auto is_given = [&](const InputSpec& input) {
    return input.has_default ||
           std::ranges::any_of(arrays, [&](const auto& array) { return array.first == input.name; });
  };
  if (std::ranges::all_of(interface.inputs, is_given)) {
    std::erase_if(arrays, [&](const auto& array) {
      return std::ranges::count(interface.inputs, array.first, &InputSpec::name) == 0;
    });
  }
  DataSet set{file.string()};
  for (const auto& [name, array] : arrays) {
    const InputSpec& input = input_for(name, "", interface);
    add_value(file / name, input, read_value(file / name, array, input, types), set);
  }
  return set;
}

void read_folder(const fs::path& folder, const Interface& interface, DataTypes types,
                 std::vector<DataSet>& sets) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
  std::ranges::sort(entries);
  const size_t sets_before = sets.size();
  std::vector<fs::path> files;
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename().string();
    if (name.starts_with("test_data_set") && fs::is_directory(entry, error))
      read_folder(entry, interface, types, sets);
    const bool is_expected_output =
        name.starts_with("output_") &&
        std::ranges::count(interface.inputs, entry.stem().string(), &InputSpec::name) == 0;
    if (entry.extension() == ".npz" && !is_expected_output)
      sets.push_back(read_archive(entry, interface, types));
    if (is_value_file(entry) && !is_expected_output) files.push_back(entry);
  }
  if (!files.empty()) sets.push_back(read_set(folder.string(), files, interface, types));
  if (sets.size() == sets_before && !interface.inputs.empty()) {
    fail(ErrorKind::kUsage, "{}: found no .npy, .npz or .pb files and no test_data_set folders in '{}'",
         kOption, folder.string());
  }
}

}  // namespace

std::vector<DataSet> read_test_data(std::span<const fs::path> paths, const Interface& interface,
                                    DataTypes types) {
  std::vector<DataSet> sets;
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      read_folder(path, interface, types, sets);
    } else if (path.extension() == ".npz") {
      sets.push_back(read_archive(path, interface, types));
    } else if (is_value_file(path)) {
      files.push_back(path);
    } else {
      fail(ErrorKind::kUsage, "{}: '{}' is no folder, and no .npy, .npz or .pb file", kOption, path.string());
    }
  }
  if (!files.empty()) sets.push_back(read_set(files.front().string(), files, interface, types));
  return sets;
}

}  // namespace onnx_rewrite
