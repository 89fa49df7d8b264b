// The profile format. It is released: every later version has to read a file of this one, to the same effect.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "target/profile.h"

namespace onnx_rewrite {

inline constexpr int kProfileFormat = 1;

/// Gives the profile that `extends` names.
using BaseLoader = std::function<Profile(const std::string&)>;

/// `path` is for messages, and names a profile that gives no name.
Profile read_toml_profile(std::string_view text, const std::filesystem::path& path,
                          const BaseLoader& load_base);

/// With `fallback = false`, what would fall back fails. For the finished profile, since one that extends
/// another may have a fallback again.
void fail_without_fallback(Profile& profile);

}  // namespace onnx_rewrite
