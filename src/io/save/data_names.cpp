#include "io/save/data_names.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <optional>
#include <system_error>
#include <utility>

#include "fail.h"
#include "io/file/paths.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

/// `onnx.load` rejects a location with ".." anywhere in it, which an output's own name may well have.
std::string without_double_dots(std::string name) {
  while (absl::StrContains(name, "..")) absl::StrReplaceAll({{"..", "."}}, &name);
  return name;
}

std::optional<std::string> carry_over(const std::string& location, const fs::path& input,
                                      const fs::path& output) {
  const fs::path data = fs::path(location).lexically_normal();
  if (data.has_parent_path()) return std::nullopt;
  for (const auto& [from, to] :
       {std::pair(input.filename(), output.filename()), std::pair(input.stem(), output.stem())}) {
    if (!data.native().starts_with(from.native())) continue;
    const std::string suffix = data.native().substr(from.native().size());
    if (suffix.find_first_of("._-") == 0) return without_double_dots(to.native() + suffix);
  }
  return std::nullopt;
}

/// `data_2` comes before `data_10`.
bool in_shard_order(const std::string& a, const std::string& b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

/// Nothing unless a model is there.
std::optional<SourceFiles> files_of_model_at(const fs::path& path) {
  try {
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored)) return load_model(open_model(path)).files;
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

/// The files of those names that are there, and that the model at `output` does not use.
std::vector<fs::path> strangers_among(const std::vector<std::string>& names, const fs::path& output) {
  std::vector<fs::path> files;
  for (const std::string& name : names) {
    if (entry_exists(folder_of(output) / name)) files.push_back(folder_of(output) / name);
  }
  if (const auto replaced = files.empty() ? std::nullopt : files_of_model_at(output))
    std::erase_if(files, [&](const fs::path& path) { return replaced->has_data_at(path); });
  return files;
}

/// From `a.onnx` with `a.bin` follows `b.bin`, which may be anyone's unless `b.onnx` already points at it.
bool would_replace_a_stranger(std::vector<std::string> names, const fs::path& output) {
  std::erase_if(names, [&](const std::string& name) { return name.starts_with(output.filename().native()); });
  return !strangers_among(names, output).empty();
}

/// The entries of its folder, except those that change with it.
std::vector<fs::path> neighbours_of(const fs::path& file) {
  std::error_code ignored;
  std::vector<fs::path> entries(fs::directory_iterator(folder_of(file), ignored), {});
  std::erase_if(entries, [&](const fs::path& entry) { return would_replace(file, entry); });
  std::ranges::sort(entries);
  return entries;
}

/// Such as an earlier output that was renamed, and still points at the data of its old name.
void require_no_other_user(const std::vector<std::string>& names, const fs::path& output) {
  const std::vector<fs::path> strangers = strangers_among(names, output);
  if (strangers.empty()) return;
  for (const fs::path& neighbour : neighbours_of(output)) {
    const auto model = neighbour.extension() == ".onnx" ? files_of_model_at(neighbour) : std::nullopt;
    for (const fs::path& path : strangers) {
      if (!model || (!model->has_data_at(path) && !model->has_model_at(path))) continue;
      fail(ErrorKind::kUsage,
           "the data file '{}' would replace a file of the model '{}'. Choose another name with --data-name",
           path.filename().string(), neighbour.filename().string());
    }
  }
}

/// Whether a link, of either kind, makes the model known under a second name beside the same data.
bool has_second_name(const fs::path& model) {
  std::error_code ignored;
  if (!fs::is_symlink(model, ignored) && fs::hard_link_count(model, ignored) == 1) return false;
  return std::ranges::any_of(neighbours_of(model),
                             [&](const fs::path& entry) { return fs::equivalent(entry, model, ignored); });
}

}  // namespace

DataNames::DataNames(const SourceFiles& source, const SaveOptions& options)
    : source_(source),
      options_(options),
      input_goes_too_(is_same_entry(options.path, source.model->path()) &&
                      options.external_data != ExternalData::kReuse && !has_second_name(options.path)) {
  std::map<std::string, std::vector<std::string>, decltype(&in_shard_order)> locations_of_name(
      in_shard_order);
  for (const auto& [location, file] : source.data) {
    const std::optional<std::string> name = carry_over(location, source.model->path(), options.path);
    if (!name) return;
    locations_of_name[*name].push_back(location);
  }
  for (const auto& [name, locations] : locations_of_name) {
    for (const std::string& location : locations) shard_of_location_[location] = carried_.size();
    carried_.push_back(name);
  }
}

size_t DataNames::input_shard(const std::string& location) const {
  const auto found = shard_of_location_.find(location);
  if (found != shard_of_location_.end()) return found->second;
  return carried_.empty() ? 0 : carried_.size() - 1;
}

std::vector<std::string> DataNames::choose(size_t count) const {
  std::vector<std::string> names = preferred(count);
  // A model that is replaced is taken to own the files that are named after it, which spares loading it.
  if (options_.data_name || !entry_exists(options_.path)) require_no_other_user(names, options_.path);
  return names;
}

std::vector<std::string> DataNames::preferred(size_t count) const {
  const std::string model_name = options_.path.filename();
  const auto is_taken = [&](const std::string& name) { return !is_free(name); };
  if (!options_.data_name && !carried_.empty()) {
    std::vector<std::string> names = count <= carried_.size() ? carried_ : numbered(carried_.front(), count);
    names.resize(count);
    if (std::ranges::none_of(names, is_taken) && !would_replace_a_stranger(names, options_.path))
      return names;
  }
  std::vector<std::string> names =
      numbered(options_.data_name.value_or(without_double_dots(model_name + ".data")), count);
  if (const auto taken = std::ranges::find_if(names, is_taken); taken != names.end()) {
    fail(ErrorKind::kUsage,
         "the data file '{}' would replace a model, or data that the input needs. Choose another name with "
         "--data-name",
         *taken);
  }
  return names;
}

std::vector<std::string> DataNames::numbered(const std::string& first, size_t count) const {
  const bool continues_reused_files = options_.external_data == ExternalData::kReuse && !options_.data_name;
  std::vector<std::string> names;
  for (size_t number = 0; names.size() < count; ++number) {
    std::string name = number == 0 ? first : fmt::format("{}_{}", first, number);
    if (!continues_reused_files || is_free(name)) names.push_back(std::move(name));
  }
  return names;
}

bool DataNames::is_free(const std::string& name) const {
  const fs::path path = folder_of(options_.path) / name;
  if (name == options_.path.filename() || source_.has_model_at(path)) return false;
  return input_goes_too_ || !source_.has_data_at(path);
}

}  // namespace onnx_rewrite
