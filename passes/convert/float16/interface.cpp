#include "passes/convert/float16/interface.h"

#include <algorithm>
#include <string>

#include "interface/narrow_io.h"
#include "passes/convert/float16/demands.h"
#include "passes/convert/float16/hazards.h"
#include "passes/convert/float16/measured.h"
#include "passes/convert/float16/operators.h"
#include "passes/convert/float16/options.h"

namespace onnx_rewrite::float16 {
namespace {

/// A scale of 1/3, once rounded, gives another size.
bool is_read_as_scales(const Value& value) {
  return std::ranges::any_of(value.uses(), [](const Use& use) {
    return use.node && use.node->is_one_of({"Resize", "Upsample"}) && is_setting(*use.node, use.index);
  });
}

/// The flag outweighs a suspicion, except that of squares, which overflow from 256 on.
OrRefusal<std::string> judge_interface(const Value& value, const Magnitude& magnitude,
                                       const Float16Options& options) {
  if (options.kept.contains(value.name()))
    return decline("keep-float", "--keep-float names '{}'", value.name());
  if (is_read_as_scales(value))
    return decline("precision", "it holds the scales of a Resize, which are always float");
  if (magnitude.is_long_count() && magnitude.is_bound)
    return decline("whole-numbers", "it holds sizes or positions, and float16 is exact only up to 2048");
  const std::optional<Refusal> fault = find_range_fault(value, magnitude);
  if (!fault) return std::string("is now float16");
  if (magnitude.is_open_ended() && magnitude.kind != Magnitude::Kind::kSquare)
    return fmt::format("is now float16, though {}", fault->detail);
  return *fault;
}

}  // namespace

void convert_interface(Model& model, const PassOptions& options, PassReport& report) {
  const auto& own = options.get<Float16Options>();
  if (!own.converts_interface || options.skipped_rules.contains(kInterfaceRule)) return;
  ShapeAnalysis shapes(model);
  Weights weights;
  const Magnitudes magnitudes(model, shapes, options.assumed_ranges, weights);
  auto faults = find_measured_faults(model, options, [&](const Value& value) {
    return value.graph().is_main() && (value.is_graph_input() || value.is_graph_output()) &&
           !value.initializer() && shapes.element_type(value) == ElementType::kFloat;
  });
  faults.merge(find_demanded_inputs(model.graph(), magnitudes, shapes));
  const auto judge = [&](const Value& value, ElementType /*type*/) -> OrRefusal<std::string> {
    if (const auto fault = faults.find(&value); fault != faults.end()) return fault->second;
    return judge_interface(value, magnitudes.of(value), own);
  };
  const auto is_float = [](ElementType type) { return type == ElementType::kFloat; };
  PassReport edits = narrow_interface(model, {ElementType::kFloat16, is_float, judge});
  edits.credit(kInterfaceRule);
  edits.declined.insert(edits.declined.end(), report.declined.begin(), report.declined.end());
  if (!edits.applied.empty()) edits.fidelity = Fidelity::kLossy;
  report.continue_with(edits);
}

}  // namespace onnx_rewrite::float16
