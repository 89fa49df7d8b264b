#include "target/built_in.h"

#include <array>

namespace onnx_rewrite {

std::span<const BuiltInProfile> built_in_profiles() {
  static constexpr auto kProfiles = std::to_array<BuiltInProfile>({
#include "built_in_profiles.inc"  // CMake writes it.
  });
  return kProfiles;
}

}  // namespace onnx_rewrite
