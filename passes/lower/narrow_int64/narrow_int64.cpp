// Connected regions of int64 and uint64 whose values provably fit become int32, with Casts at their borders.
//
//   i = Cast<int64>(b)           i32 = Cast<int32>(b)
//   n = ReduceSum(i)      =>     n32 = ReduceSum(i32)
//   y = Mul(n, two)              y   = Cast<int64>(Mul(n32, two32))
#include <set>

#include "interface/narrow_io.h"
#include "options/values.h"
#include "passes/lower/narrow_int64/sites.h"
#include "passes/retype/sweep.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace {

class Int32Sweep final : public NarrowingSweep {
 public:
  Int32Sweep(ShapeAnalysis& shapes, const AssumedRanges& declared)
      : NarrowingSweep(to_int32(), shapes), ranges_(shapes, declared) {}

 private:
  std::vector<Site> sites_of(const Node& node) override { return int64_sites_of(node, shapes(), ranges_); }

  void annotate(Patch& patch, const Region& region) override {
    std::set<std::string_view> assumed;
    for (const Site& site : region) {
      for (const Value* value : site.values()) {
        const ValueRange& range = ranges_.of(*value);
        assumed.insert(range.assumed.begin(), range.assumed.end());
      }
    }
    patch.assumptions.assign(assumed.begin(), assumed.end());
  }

  RangeAnalysis ranges_;
};

PassReport narrow_io(Model& model, const PassOptions& options) {
  return options.narrow_io ? narrow_interface(model, options.assumed_ranges) : PassReport();
}

Outcome narrow_int64(const Node& node, Context& context) {
  return context.memory<Int32Sweep>(context.shapes, context.options.assumed_ranges).outcome_at(node);
}

std::vector<PassOption> narrowing_options() {
  return {{{.name = "assume-range",
            .placeholder = "NAME:MIN,MAX",
            .help = "Declare the values that an integer input takes",
            .is_repeatable = true},
           [](PassOptions& options, const std::string& text) {
             options.assumed_ranges.push_back(parse_assumed_range(text));
           }},
          {{.name = "narrow-io", .help = "Make int64 inputs and outputs int32 too, where they fit"},
           [](PassOptions& options, const std::string& /*text*/) { options.narrow_io = true; }}};
}

}  // namespace

Pass narrow_int64_pass() {
  return with_one_rule({.name = "narrow-int64",
                        .summary = "Compute in int32 where int64 is provably not needed",
                        .edit_interface = narrow_io,
                        .reveals_shapes = true,
                        .options = narrowing_options()},
                       narrow_int64, {});
}

}  // namespace onnx_rewrite
