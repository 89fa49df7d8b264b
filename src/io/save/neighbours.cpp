#include "io/save/neighbours.h"

#include <algorithm>
#include <span>
#include <system_error>

#include "fail.h"
#include "io/file/paths.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

/// The entries of its folder, except those that change with it.
std::vector<fs::path> neighbours_of(const fs::path& file) {
  std::error_code ignored;
  std::vector<fs::path> entries(fs::directory_iterator(folder_of(file), ignored), {});
  std::erase_if(entries, [&](const fs::path& entry) { return would_replace(file, entry); });
  std::ranges::sort(entries);
  return entries;
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

/// The model that is replaced owns the file too, or the caller has named it.
bool is_given_up(const fs::path& data, const fs::path& user, const fs::path& output, bool is_named) {
  if (is_same_file(user, output) || is_same_file(user, data)) return false;
  if (is_named) return true;
  const std::optional<SourceFiles> replaced = files_of_model_at(output);
  return replaced && replaced->has_data_at(data);
}

void mind_user_of(const fs::path& data, const fs::path& user, bool may_replace,
                  std::vector<std::string>& warnings) {
  if (!may_replace) {
    fail(ErrorKind::kUsage,
         "the data file '{}' would replace a file of the model '{}'. Choose another name with --data-name",
         data.filename().string(), user.filename().string());
  }
  warnings.push_back(fmt::format(
      "'{}' points into '{}' too, and may no longer match it. Write it anew, or delete it. Another "
      "--data-name keeps the two apart",
      user.filename().string(), data.filename().string()));
}

}  // namespace

std::optional<SourceFiles> files_of_model_at(const fs::path& path) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    return load_model(open_model(path)).files;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool has_second_name(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_symlink(file, ignored) && fs::hard_link_count(file, ignored) == 1) return false;
  return std::ranges::any_of(neighbours_of(file),
                             [&](const fs::path& entry) { return is_same_file(entry, file); });
}

void mind_neighbours(const OutputPlan& plan, bool is_data_named, std::vector<std::string>& warnings) {
  const fs::path& output = plan.files.back().path;
  std::vector<fs::path> replaced;
  for (const PlannedFile& file : std::span(plan.files).first(plan.files.size() - 1)) {
    if (entry_exists(file.path)) replaced.push_back(file.path);
  }
  if (replaced.empty()) return;
  for (const fs::path& neighbour : neighbours_of(output)) {
    if (neighbour.extension() != ".onnx" && !is_same_file(neighbour, output)) continue;
    const std::optional<SourceFiles> files = files_of_model_at(neighbour);
    const auto used = std::ranges::find_if(replaced, [&](const fs::path& path) {
      return files && (files->has_data_at(path) || files->has_model_at(path));
    });
    if (used == replaced.end()) continue;
    mind_user_of(*used, neighbour, is_given_up(*used, neighbour, output, is_data_named), warnings);
  }
}

}  // namespace onnx_rewrite
