#include "target/load.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "fail.h"
#include "io/file/input_file.h"
#include "target/advice.h"
#include "target/formats/toml_profile.h"
#include "target/formats/webnn_limits.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

const BuiltInProfile* find_built_in(std::string_view name) {
  const auto found = std::ranges::find(built_in_profiles(), name, &BuiltInProfile::name);
  return found == built_in_profiles().end() ? nullptr : &*found;
}

[[noreturn]] void fail_unknown_target(std::string_view name, std::string_view kinds) {
  std::vector<std::string_view> names;
  std::ranges::transform(built_in_profiles(), std::back_inserter(names), &BuiltInProfile::name);
  fail(ErrorKind::kUsage, "there is no {} '{}'. {}", kinds, name, advice_on(name, names));
}

std::string read_profile_file(const fs::path& path) {
  constexpr uint64_t kLargest = uint64_t{4} << 20;
  const InputFilePtr file = InputFile::open(path);
  std::string text(std::min(file->size(), kLargest), '\0');
  file->read(0, text);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    fail(ErrorKind::kUsage, "'{}' is in UTF-16. Save it as UTF-8", path.string());
  if (file->size() > kLargest || text.find('\0') != std::string::npos)
    fail(ErrorKind::kUsage, "'{}' is no profile. 'onnx-rewrite targets webgpu' prints one", path.string());
  return text;
}

bool is_json_object(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return start != std::string_view::npos && text[start] == '{';
}

/// `folder` is where a relative path starts, and `depth` counts the profiles that extend this one.
Profile load_from(const std::string& name_or_path, const fs::path& folder, int depth) {
  constexpr int kDeepest = 8;
  const fs::path path = folder / name_or_path;
  if (depth > kDeepest) fail(ErrorKind::kUsage, "'{}' extends itself, or too many others", name_or_path);
  const BaseLoader load_base = [&](const std::string& base) {
    return load_from(base, path.parent_path(), depth + 1);
  };
  std::error_code ignored;
  const bool is_file = name_or_path != "-" && fs::exists(path, ignored) && !fs::is_directory(path, ignored);
  // Only a built-in's exact name hides a file.
  if (const BuiltInProfile* built_in =
          find_built_in(is_file ? name_or_path : absl::AsciiStrToLower(name_or_path)))
    return read_toml_profile(built_in->text, built_in->name, load_base);
  if (!is_file) fail_unknown_target(name_or_path, "target or file");
  const std::string text = read_profile_file(path);
  if (is_json_object(text)) return read_webnn_limits(text, path, load_base("webnn"));
  return read_toml_profile(text, path, load_base);
}

}  // namespace

Profile load_profile(const std::string& name_or_path) { return load_from(name_or_path, {}, 0); }

std::string_view built_in_profile_text(std::string_view name) {
  const BuiltInProfile* built_in = find_built_in(name);
  if (!built_in) fail_unknown_target(name, "built-in target");
  return built_in->text;
}

std::span<const BuiltInProfile> built_in_profiles() {
  static constexpr auto kProfiles = std::to_array<BuiltInProfile>({
#include "built_in_profiles.inc"  // CMake writes it.
  });
  return kProfiles;
}

}  // namespace onnx_rewrite
