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

}  // namespace onnx_rewrite
