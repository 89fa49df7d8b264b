// A project outside this one. Usage: consumer IN OUT SCENARIO
#include <onnx_rewrite/rewrite.h>
#include <onnx_rewrite/version.h>

#include <clocale>
#include <iostream>

namespace {

onnx_rewrite::RewriteOptions options_for(std::string_view scenario) {
  onnx_rewrite::RewriteOptions options;
  if (scenario == "optimize") options.optimize().verify();
  if (scenario == "by-name") options.disable("fold-batchnorm").optimize().enable("split-to-slice");
  if (scenario == "limits") options.max_outputs(3).max_inputs(2).fold_limit(64).dim("N", 2);
  if (scenario == "pinned") options.input_shape("x", {3, -1, 4, 4});
  if (scenario == "range") options.assume_range("ids", 0, 100);
  if (scenario == "unknown-pass") options.enable("fold-everything");
  if (scenario == "bad-limit") options.max_outputs(1);
  return options;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  if (!std::setlocale(LC_NUMERIC, "")) return 2;
  try {
    onnx_rewrite::RewriteOptions options;
    options = options_for(argv[3]);
    const onnx_rewrite::RewriteResult result = onnx_rewrite::rewrite_file(argv[1], argv[2], options);
    std::cout << "version=" << onnx_rewrite::version() << " changed=" << result.changed()
              << " meets_limits=" << result.meets_limits() << " verified=" << result.verified()
              << " before=" << result.nodes_before() << " after=" << result.nodes_after()
              << " applied=" << result.applied("fold-batchnorm")
              << " declined=" << result.declined("split-tree") << " warnings=" << result.warnings().size();
    return 0;
  } catch (const onnx_rewrite::Error& error) {
    std::cout << (error.kind() == onnx_rewrite::ErrorKind::kUsage ? "usage: " : "other: ") << error.what();
    return 1;
  }
}
