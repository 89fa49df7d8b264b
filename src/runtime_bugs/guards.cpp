#include "runtime_bugs/guards.h"
#include "analysis/walk.h"

#include <array>

namespace onnx_rewrite {
namespace {

struct CountedBug {
  bool (*is_at)(const Node&, ShapeAnalysis&);
  std::string_view code;
  std::string_view effect;
  bool (*repair)(Model&, const Profile*, bool) = nullptr;
};

constexpr std::string_view kMergesPairs =
    "ONNX Runtime's optimizer would merge two Q/DQ pairs of different scales into one";

constexpr std::array kCountedBugs{
    CountedBug{runtime_bugs::is_fused_integer_reciprocal, "runtime-optimizer",
               "ONNX Runtime's optimizer would turn (1 / x) * y into y / x, which is wrong for integers"},
    CountedBug{runtime_bugs::starts_merged_qdq_pairs, "runtime-optimizer", kMergesPairs,
               runtime_bugs::separate_qdq_pairs},
    // The runtime may not know which branch of the input is taken, so a pair that leaves one is new to it.
    CountedBug{[](const Node& node, ShapeAnalysis& shapes) {
                 return !node.graph().owner() && runtime_bugs::starts_merged_qdq_pairs(node, shapes);
               },
               "runtime-optimizer", kMergesPairs, runtime_bugs::separate_qdq_pairs},
    CountedBug{runtime_bugs::is_gathered_output_range, "runtime-optimizer",
               "ONNX Runtime's optimizer would drop a Range that is both an output and a Gather's indices"},
    CountedBug{runtime_bugs::feeds_misinferred_slice, "runtime-inference",
               "ONNX Runtime would misjudge the shape of a Slice in a function of opset 10"}};

std::vector<size_t> count_bugs(const Model& model) {
  ShapeAnalysis shapes(model);
  std::vector<size_t> counts(kCountedBugs.size());
  for_each_node(model, [&](const Node& node) {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += kCountedBugs[i].is_at(node, shapes) ? 1 : 0;
  });
  return counts;
}

}  // namespace

std::optional<Refusal> find_runtime_bug(const Patch& patch, const Pass& pass, Context& context) {
  std::optional<Refusal> refusal = runtime_bugs::find_faulty_propagation(patch, context.shapes);
  if (!refusal && pass.reveals_shapes) refusal = runtime_bugs::find_fragile_branch(patch, context);
  if (!refusal) refusal = runtime_bugs::find_dropped_weight_barrier(patch);
  return refusal ? refusal : runtime_bugs::find_summed_scan_slice(patch, context.shapes);
}

GraphBugs::GraphBugs(Model& input, const PassOptions& options)
    : casts_(input, options),
      layers_(input, options.target),
      target_(options.target),
      counts_before_(count_bugs(input)) {}

GraphBugs::Repair GraphBugs::repair(Model& model, std::vector<std::string>& warnings) const {
  Repair done;
  done.changed = casts_.separate(model, warnings, done.fault);
  done.changed |= runtime_bugs::state_sliced_axes(model);
  done.changed |= layers_.unpack(model, warnings, done.fault);
  // Any edit may show the runtime which branch is taken.
  if (has_nested_graphs(model))
    done.changed |= runtime_bugs::separate_qdq_pairs(model, target_, /*in_branches_only=*/true);
  std::vector<size_t> counts = count_bugs(model);
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > counts_before_[i] && kCountedBugs[i].repair) {
      done.changed |= kCountedBugs[i].repair(model, target_, /*in_branches_only=*/false);
      counts = count_bugs(model);
    }
    if (counts[i] > counts_before_[i])
      done.fault = decline(kCountedBugs[i].code, "{}", kCountedBugs[i].effect);
  }
  return done;
}

}  // namespace onnx_rewrite
