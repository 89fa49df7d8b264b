// Connected regions of int64 and uint64 whose values provably fit become int32, with Casts at their borders.
//
//   i = Cast<int64>(b)           i32 = Cast<int32>(b)
//   n = ReduceSum(i)      =>     n32 = ReduceSum(i32)
//   y = Mul(n, two)              y   = Cast<int64>(Mul(n32, two32))
#include <algorithm>

#include "interface/narrow_io.h"
#include "options/values.h"
#include "passes/lower/narrow_int64/region_patch.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace {

struct NarrowingMemory {
  NarrowingMemory(ShapeAnalysis& shapes, const AssumedRanges& declared) : ranges(shapes, declared) {}

  RangeAnalysis ranges;
  std::unordered_map<const Graph*, NarrowingPlan> plans;
  NarrowConstants constants;
};

/// An earlier patch may have taken away nodes that nothing read. The next sweep plans anew.
bool is_outdated(const Region& region) {
  return std::ranges::any_of(region, [](const Site& site) { return site.node->is_removed(); });
}

PassReport narrow_io(Model& model, const PassOptions& options) {
  return options.narrow_io ? narrow_interface(model, options.assumed_ranges) : PassReport();
}

Outcome narrow_int64(const Node& node, Context& context) {
  auto& memory = context.memory<NarrowingMemory>(context.shapes, context.options.assumed_ranges);
  const auto [entry, is_new] = memory.plans.try_emplace(&node.graph());
  NarrowingPlan& plan = entry->second;
  if (is_new) plan = plan_narrowing(node.graph(), context.shapes, memory.ranges);

  if (const auto region = plan.regions.find(&node);
      region != plan.regions.end() && !is_outdated(region->second))
    return narrow_region(region->second, context.shapes, memory.ranges, memory.constants);
  if (const auto refusal = plan.refusals.find(&node); refusal != plan.refusals.end()) return refusal->second;
  return kNotACandidate;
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
