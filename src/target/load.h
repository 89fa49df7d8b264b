// Finds a profile by name or path. Every mistake is a usage error that names its place.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "target/profile.h"

namespace onnx_rewrite {

/// A built-in profile's name, the path of a profile, or that of a WebNN device's `opSupportLimits()`.
Profile load_profile(const std::string& name_or_path);

/// As it stands in targets/, with its comments.
std::string_view built_in_profile_text(std::string_view name);

struct BuiltInProfile {
  std::string_view name;
  std::string_view text;
};

/// The files in targets/, by name.
std::span<const BuiltInProfile> built_in_profiles();

}  // namespace onnx_rewrite
