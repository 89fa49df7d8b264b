#pragma once

#include <span>
#include <string_view>

namespace onnx_rewrite {

struct BuiltInProfile {
  std::string_view name;
  std::string_view text;
};

/// The files in targets/, by name.
std::span<const BuiltInProfile> built_in_profiles();

}  // namespace onnx_rewrite
