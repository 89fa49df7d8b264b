// The forms from before opset 7, which only go up.
#include <numeric>

#include "ops/builders.h"
#include "passes/convert/opset/rules.h"

namespace onnx_rewrite::opset {
namespace {

/// Lets the second input, which starts at `axis` of the first, broadcast from the end as in NumPy.
void align_second_input(Conversion& to, int64_t axis) {
  if (small_count(to.facts(1).shape) == 1) return;
  const int64_t missing = to.rank(0) - axis - to.rank(1);
  if (missing <= 0) return;
  Integers axes(missing);
  std::iota(axes.begin(), axes.end(), to.rank(1));
  to.set_input(1, to.builder.call(unsqueeze_node(to.builder, &to.input(1), axes)));
}

}  // namespace

void drop_legacy_hints(Conversion& to) {
  to.drop("consumed_inputs");
  to.drop("output_sequence");
  if (to.node.is("Gemm") && to.builder.opset() == 7) to.drop("broadcast");
}

void align_broadcast(Conversion& to) {
  if (to.take<int64_t>("broadcast") != 0 && to.has("axis"))
    align_second_input(to, to.from_front(to.attribute<int64_t>("axis")));
  to.drop("axis");
}

// A list of slopes ran along the channels.
void align_slope(Conversion& to) {
  if (to.rank(1) == 1) align_second_input(to, 1);
}

void require_test_mode(Conversion& to) {
  if (to.take<int64_t>("is_test") == 0) refuse("it runs in training mode, which opset 7 cannot say");
}

}  // namespace onnx_rewrite::opset
