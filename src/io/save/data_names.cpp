#include "io/save/data_names.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "fail.h"
#include "io/file/paths.h"
#include "io/save/data_references.h"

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

}  // namespace

DataNames::DataNames(const SourceFiles& source, const SaveOptions& options)
    : source_(source), options_(options), neighbours_(options.path) {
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

std::vector<std::string> DataNames::choose(size_t count, std::vector<std::string>& warnings) {
  std::vector<std::string> names = usual_names(count);
  // From `a.onnx` with `a.bin` follows `b.bin`, which may be anyone's.
  const std::string own_prefix = without_double_dots(options_.path.filename());
  const bool is_rightful = options_.data_name || names.empty() || names.front().starts_with(own_prefix);
  const std::optional<std::string> obstacle =
      obstacle_to(names, is_rightful ? Claim::kRightful : Claim::kMadeUp);
  if (!obstacle) return names;
  if (options_.data_name)
    fail(ErrorKind::kUsage, "{}, so it cannot be replaced. Give --data-name another name, or leave it out",
         *obstacle);
  names = first_free_names(count);
  warnings.push_back(
      fmt::format("{}, so it stays as it is, and the output's data goes to '{}'", *obstacle, names.front()));
  return names;
}

std::vector<std::string> DataNames::usual_names(size_t count) {
  if (options_.data_name) return numbered(*options_.data_name, count);
  if (carried_.empty())
    return numbered(without_double_dots(options_.path.filename().native() + ".data"), count);
  if (count > carried_.size()) return numbered(carried_.front(), count);
  return {carried_.begin(), carried_.begin() + static_cast<std::ptrdiff_t>(count)};
}

std::vector<std::string> DataNames::first_free_names(size_t count) {
  for (size_t attempt = 1;; ++attempt) {
    const std::string suffix = attempt == 1 ? ".data" : fmt::format(".{}.data", attempt);
    std::vector<std::string> names =
        numbered(without_double_dots(options_.path.filename().native() + suffix), count);
    if (!obstacle_to(names, attempt == 1 ? Claim::kRightful : Claim::kMadeUp)) return names;
  }
}

std::vector<std::string> DataNames::numbered(const std::string& first, size_t count) {
  const bool continues_reused_files = options_.external_data == ExternalData::kReuse && !options_.data_name;
  std::vector<std::string> names;
  for (size_t number = 0; names.size() < count; ++number) {
    std::string name = number == 0 ? first : fmt::format("{}_{}", first, number);
    if (!continues_reused_files || !source_.has_data_at(folder_of(options_.path) / name))
      names.push_back(std::move(name));
  }
  return names;
}

std::optional<std::string> DataNames::obstacle_to(const std::vector<std::string>& names, Claim claim) {
  for (const std::string& name : names) {
    if (std::optional<std::string> obstacle = obstacle_to(name, claim)) return obstacle;
  }
  return std::nullopt;
}

std::optional<std::string> DataNames::obstacle_to(const std::string& name, Claim claim) {
  const fs::path path = folder_of(options_.path) / name;
  if (name == options_.path.filename()) return fmt::format("'{}' is the output itself", name);
  if (!entry_exists(path)) return std::nullopt;
  if (source_.has_model_at(path) || holds_a_model(path)) return fmt::format("'{}' is a model", name);
  const bool input_goes_too =
      source_.has_model_at(options_.path) && options_.external_data != ExternalData::kReuse;
  if (!input_goes_too && source_.has_data_at(path))
    return fmt::format("the input keeps its data in '{}'", name);
  if (const std::optional<std::string> user = neighbours_.user_of(name))
    return fmt::format("the model '{}' keeps its data in '{}'", *user, name);
  if (claim == Claim::kRightful || neighbours_.is_used_by_old_output(name)) return std::nullopt;
  return fmt::format("'{}' exists and is not the output's", name);
}

}  // namespace onnx_rewrite
