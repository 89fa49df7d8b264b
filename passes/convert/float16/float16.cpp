// Connected regions of float become float16, with their weights, and with Casts at their borders. What would
// overflow or lose digits that matter stays in float.
//
//   c = Conv(x, w)             c16 = Conv(Cast<float16>(x), w16)
//   r = Relu(c)        =>      r   = Cast<float>(Relu(c16))
//   y = ReduceL2(r)            y   = ReduceL2(r)
#include <algorithm>

#include "analysis/constants/constants.h"
#include "options/values.h"
#include "passes/convert/float16/interface.h"
#include "passes/convert/float16/keep_list.h"
#include "passes/convert/float16/kept_nodes.h"
#include "passes/convert/float16/operators.h"
#include "passes/retype/sweep.h"
#include "rewrite/pass.h"
#include "verify/paths.h"

namespace onnx_rewrite {
namespace float16 {
namespace {

bool is_large_weight(const Value* value) {
  constexpr uint64_t kLargestSmall = 1024;
  const TensorPtr stored = value ? stored_floats(*value) : nullptr;
  return stored && stored->byte_size() > kLargestSmall;
}

Narrowing narrowing_with(Weights& weights) {
  return {.type = ElementType::kFloat16,
          .is_wide_type = [](ElementType type) { return type == ElementType::kFloat; },
          .narrowed = [&weights](const TensorPtr& constant) { return weights.to_float16(constant); },
          .numbers = "floats",
          .interface_flag = "--float16-io"};
}

class Float16Sweep final : public NarrowingSweep {
 public:
  Float16Sweep(const Model& model, Weights& weights, Context& context)
      : NarrowingSweep(narrowing_with(weights), context.shapes),
        magnitudes_(model, context.shapes, context.options.assumed_ranges, weights) {
    // Once it has converted, the rewrites that follow may take a kept node's name away.
    const auto& options = context.options.get<Float16Options>();
    if (!options.kept.empty() && Paths(model).of_outputs(model.graph()).arithmetic != ElementType::kFloat16)
      require_known_entries(model, options);
    kept_ = find_kept_nodes(model, magnitudes_, context);
  }

 private:
  std::vector<Site> sites_of(const Node& node) override {
    if (node.graph().function() || !has_float_operand(node, shapes())) return {};
    std::optional<Site> site =
        is_cast(node) ? narrowing().site_of_cast(node, shapes()) : site_of_operator(node);
    if (!site) return {};
    const auto reason = kept_.find(&node);
    if (reason == kept_.end()) return {*site};
    if (site->role == Role::kConverts) return {};  // It is a border already.
    site->refusal = reason->second;
    return {*site};
  }

  std::optional<Site> site_of_operator(const Node& node) {
    Site site{.node = &node, .role = role_of(node)};
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (narrowing().is_wide(node.input(i), shapes()) && !is_setting(node, i)) site.inputs.push_back(i);
    }
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      if (narrowing().is_wide(node.output(i), shapes())) site.outputs.push_back(i);
    }
    if (site.inputs.empty() && site.outputs.empty()) return std::nullopt;
    if (!kept_.contains(&node) && !has_known_types(node))
      site.refusal = decline("unknown-type", "the type of one of its operands is not known");
    return site;
  }

  bool has_known_types(const Node& node) {
    const auto is_known = [&](const Value* value) {
      return !value || shapes().element_type(*value) != ElementType::kUndefined;
    };
    return std::ranges::all_of(node.inputs(), is_known) && std::ranges::all_of(node.outputs(), is_known);
  }

  /// To halve a weight or to clamp a mask is worth a Cast, even where the node only copies it.
  Role role_of(const Node& node) const {
    const Family family = family_of(node);
    if (family == Family::kReadsShape) return Role::kReadsShape;
    const bool gains =
        std::ranges::any_of(node.inputs(), is_large_weight) || magnitudes_.masks().carries(node);
    return family == Family::kMoves && !gains ? Role::kMoves : Role::kComputes;
  }

  void annotate(Patch& patch, const Region& region) override {
    for (const Site& site : region) {
      for (const Value* value : site.values()) {
        if (!is_overridable(*value) || !is_large_weight(value)) continue;
        patch.caveats.push_back(
            {"overridable",
             fmt::format("weights such as '{}' are listed as inputs, so they stay float and are cast in "
                         "every run. Add --freeze-defaults",
                         value->name())});
        return;
      }
    }
  }

  Magnitudes magnitudes_;
  KeptNodes kept_;
};

Outcome convert_region(const Node& node, Context& context) {
  return context.memory<Float16Sweep>(node.graph().model(), context.memory<Weights>(), context)
      .outcome_at(node);
}

std::vector<PassOption> float16_options() {
  return {{{.name = "float16-io", .help = "Make float inputs and outputs float16 too"},
           [](PassOptions& options, const std::string& /*text*/) {
             options.edit<Float16Options>().converts_interface = true;
           }},
          {{.name = "keep-float",
            .placeholder = kListPlaceholder,
            .help = "Keep these nodes or operators in float",
            .is_repeatable = true},
           [](PassOptions& options, const std::string& text) {
             for (const std::string_view name : parse_list(text))
               options.edit<Float16Options>().kept.emplace(name);
           }}};
}

}  // namespace
}  // namespace float16

Pass float16_pass() {
  Pass pass = with_one_rule({.name = "float16",
                             .summary = "Store and compute in float16 where that is safe",
                             .fidelity = Fidelity::kLossy,
                             .phase = Phase::kPrecision,
                             .end_sweep = float16::convert_interface,
                             .options = float16::float16_options()},
                            float16::convert_region, {});
  pass.rules.push_back({.name = std::string(float16::kInterfaceRule),
                        .summary = "Make float inputs and outputs float16",
                        .fidelity = Fidelity::kLossy});
  return pass;
}

}  // namespace onnx_rewrite
