#include "io/file/paths.h"

#include <absl/strings/numbers.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <system_error>

namespace onnx_rewrite {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

fs::path temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder && *folder != '\0' ? folder : "/tmp";
}

bool entry_exists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool is_same_entry(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return a.filename() == b.filename() && fs::equivalent(folder_of(a), folder_of(b), ignored);
}

std::vector<fs::path> chain_of_links(const fs::path& path) {
  constexpr size_t kMaxLinks = 40;
  std::vector<fs::path> chain{path};
  while (chain.size() < kMaxLinks) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(chain.back(), not_a_link);
    if (not_a_link) break;
    chain.push_back(folder_of(chain.back()) / next);
  }
  return chain;
}

bool would_replace(const fs::path& target, const fs::path& source) {
  return std::ranges::any_of(chain_of_links(source),
                             [&](const fs::path& step) { return is_same_entry(target, step); });
}

bool is_stream(const fs::path& path) {
  const std::string& text = path.native();
  if (text == "-" || text.starts_with("/dev/std") || text.starts_with("/dev/fd/")) return true;
  if (text.starts_with("/proc/") && path.parent_path().filename() == "fd") return true;
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored));
}

std::optional<int> descriptor_named_by(const fs::path& path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const bool is_listed = path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
  int number = 0;
  return is_listed && absl::SimpleAtoi(path.filename().native(), &number) ? std::optional(number)
                                                                          : std::nullopt;
}

bool is_standard_output(const fs::path& path) { return descriptor_named_by(path) == STDOUT_FILENO; }

}  // namespace onnx_rewrite
