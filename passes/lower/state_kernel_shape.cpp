// A Conv that leaves out `kernel_shape` gets it from its weight, for back ends that do not infer it.
//
//   y = Conv(x, w[8, 3, 5, 5])   =>   y = Conv<kernel_shape = [5, 5]>(x, w)
#include <fmt/ranges.h>

#include "analysis/operators/windows.h"
#include "rewrite/builder.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace {

Outcome state_kernel_shape(const Node& conv, Context& context) {
  if (!lacks_kernel_shape(conv)) return kNotACandidate;
  if (!conv.input(0) || !conv.input(1) || !conv.output(0))
    return decline("malformed", "one of its inputs or its output is missing");
  const std::optional<std::vector<int64_t>> kernel = kernel_of_weight(conv, context.shapes);
  if (!kernel) return decline("unknown-kernel", "its weight's shape does not give the size of the kernel");

  Builder builder(conv);
  NewNode stated = builder.clone_and_replace(conv);
  stated.attributes.push_back({"kernel_shape", *kernel});
  builder.add(std::move(stated));
  return builder.finish(fmt::format("got kernel_shape [{}]", fmt::join(*kernel, ", ")));
}

}  // namespace

Pass state_kernel_shape_pass() {
  return with_one_rule(
      {.name = "state-kernel-shape", .summary = "Give a Conv the kernel_shape of its weight"},
      state_kernel_shape, {"Conv"}, Rule::Kind::kLower);
}

}  // namespace onnx_rewrite
