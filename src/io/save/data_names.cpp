#include "io/save/data_names.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "fail.h"
#include "io/file/paths.h"
#include "io/save/neighbours.h"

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

/// From `a.onnx` with `a.bin` follows `b.bin`, which may be anyone's unless `b.onnx` alone already points at
/// it.
bool would_replace_a_stranger(const std::vector<std::string>& names, const fs::path& output) {
  std::vector<fs::path> doubtful;
  for (const std::string& name : names) {
    const fs::path path = folder_of(output) / name;
    if (!name.starts_with(output.filename().native()) && entry_exists(path)) doubtful.push_back(path);
  }
  if (doubtful.empty()) return false;
  const std::optional<SourceFiles> replaced = files_of_model_at(output);
  return !replaced || has_second_name(output) ||
         !std::ranges::all_of(doubtful, [&](const fs::path& path) { return replaced->has_data_at(path); });
}

}  // namespace

DataNames::DataNames(const SourceFiles& source, const SaveOptions& options)
    : source_(source), options_(options) {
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
  const bool input_goes_too =
      is_same_entry(options_.path, source_.model->path()) && options_.external_data != ExternalData::kReuse;
  return input_goes_too || !source_.has_data_at(path);
}

}  // namespace onnx_rewrite
