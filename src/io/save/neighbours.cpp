#include "io/save/neighbours.h"

#include <algorithm>
#include <array>
#include <system_error>
#include <vector>

#include "io/file/paths.h"
#include "io/file/temporary.h"
#include "io/save/data_references.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

/// The entries of its folder, except those that change with it and those that a run has not finished.
std::vector<fs::path> neighbours_of(const fs::path& file) {
  std::error_code ignored;
  std::vector<fs::path> entries(fs::directory_iterator(folder_of(file), ignored), {});
  std::erase_if(
      entries, [&](const fs::path& entry) { return would_replace(file, entry) || is_temporary_name(entry); });
  std::ranges::sort(entries);
  return entries;
}

/// Such as `a.onnx.gz` beside `a.onnx`, which is taken to need the same data.
bool is_archive_of(const fs::path& archive, const fs::path& model) {
  constexpr std::array kExtensions{".7z", ".bz2", ".gz", ".xz", ".zip", ".zst"};
  return archive.stem() == model.filename() && std::ranges::count(kExtensions, archive.extension()) > 0;
}

}  // namespace

std::optional<std::string> Neighbours::user_of(const std::string& name) {
  if (!others_) {
    others_.emplace();
    for (const fs::path& neighbour : neighbours_of(output_)) add_uses_of(neighbour, *others_);
  }
  const auto found = others_->find(name);
  return found == others_->end() ? std::nullopt : std::optional(found->second);
}

bool Neighbours::is_used_by_old_output(const std::string& name) {
  if (!own_) add_uses_of(output_, own_.emplace());
  return own_->contains(name);
}

void Neighbours::add_uses_of(const fs::path& model, Users& users) const {
  const fs::path folder = folder_of(output_);
  for (const std::string& location : data_locations_in(is_archive_of(model, output_) ? output_ : model)) {
    for (const fs::path& step : chain_of_links(folder / fs::path(location).lexically_normal())) {
      if (is_same_entry(step, folder / step.filename())) users.try_emplace(step.filename(), model.filename());
    }
  }
}

}  // namespace onnx_rewrite
