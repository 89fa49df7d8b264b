// The reader of a --config file.
#include "job/settings/config_file.h"
#include "tests/fuzz_targets/target.h"

namespace onnx_rewrite::tests {

void fuzz(std::string_view input) {
  try {
    read_config_file(scratch_file("config.toml", input));
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::kUsage, "a bad config file is a usage error");
  }
}

}  // namespace onnx_rewrite::tests
