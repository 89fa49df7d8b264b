// The readers of a target: a TOML profile, and a WebNN device's JSON.
#include "target/load.h"
#include "tests/fuzz_targets/target.h"

namespace onnx_rewrite::tests {

void fuzz(std::string_view input) {
  // Mutation could make up a path, and the target reads no file but its own.
  const size_t extends = input.find("extends");
  if (extends != std::string_view::npos && input.find_first_of("/\\", extends) != std::string_view::npos)
    return;
  try {
    const Profile profile = load_profile(scratch_file("mine.toml", input));
    binding_limit(profile);
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::kUsage, "a bad profile is a usage error");
  }
}

}  // namespace onnx_rewrite::tests
