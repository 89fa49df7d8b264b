// The reader of the arrays that --verify takes as test data.
#include "io/npy.h"

#include "tests/fuzz_targets/target.h"

namespace onnx_rewrite::tests {

void fuzz(std::string_view input) {
  const TensorPtr tensor = read_npy(scratch_file("input.npy", input));
  require(input.ends_with(tensor->bytes->read_all()) || input.find("True") != std::string_view::npos,
          "an array in row order is the end of its file");
}

}  // namespace onnx_rewrite::tests
