#include "interface/resize/batch_size_uses.h"

#include <algorithm>

#include "analysis/shapes/dim_functions.h"

namespace onnx_rewrite {
namespace {

bool has_symbol(const std::optional<std::vector<Dim>>& dims, uint64_t symbol) {
  bool found = false;
  for (const Dim& dim : dims.value_or(std::vector<Dim>()))
    for_each_symbol(dim, [&](const AtomPtr& atom) { found = found || atom->symbol_id == symbol; });
  return found;
}

bool takes_as_number(const Node& node, size_t input, const BatchPlan& plan, ShapeAnalysis& shapes) {
  if (plan.passages.contains(&node)) return input == 0 || !node.is_one_of({"Reshape", "Expand", "Resize"});
  return node.is_one_of({"Cast", "CastLike"}) && node.output(0) &&
         is_floating(shapes.element_type(*node.output(0)));
}

/// Arithmetic on sizes whose result inference cannot follow may carry the batch size anywhere.
bool loses_track(const Node& node, ShapeAnalysis& traced) {
  if (node.is("SequenceConstruct")) return true;
  const bool computes =
      node.op().name.starts_with("Reduce") ||
      node.is_one_of({"Abs",        "Add",  "BitShift", "BitwiseAnd", "BitwiseNot", "BitwiseOr",
                      "BitwiseXor", "Cast", "Clip",     "CumSum",     "Div",        "Einsum",
                      "MatMul",     "Max",  "Min",      "Mod",        "Mul",        "Neg",
                      "Pow",        "Relu", "Sign",     "Sub"});
  if (!computes || !node.output(0)) return false;
  const Facts& result = traced.of(*node.output(0));
  return result.contents ? !std::ranges::all_of(*result.contents, &Dim::is_known)
                         : small_count(result.shape).has_value();
}

}  // namespace

std::optional<size_t> batch_entry_of(const Node& node, const BatchPlan& plan, ShapeAnalysis& shapes) {
  if (!node.is_one_of({"Shape", "Size"}) || !plan.placements.contains(node.input(0)) || !node.output(0))
    return std::nullopt;
  if (node.is("Size")) return 0;
  const int64_t start = node.attribute_or<int64_t>("start", 0).value_or(0);
  const int64_t first = std::max<int64_t>(0, start < 0 ? start + *shapes.rank(*node.input(0)) : start);
  const int64_t entry = plan.placements.at(node.input(0)).axis - first;
  return entry >= 0 && entry < shapes.static_dim(*node.output(0), 0) ? std::optional<size_t>(entry)
                                                                     : std::nullopt;
}

void require_size_used_as_size(const Model& model, const SizeChange& change, const BatchPlan& plan,
                               ShapeAnalysis& shapes) {
  const Dim size = Dim::symbol().as_size(1);
  const uint64_t symbol = size.as_atom()->symbol_id;
  ShapeAnalysis traced(model);
  bool is_measured = false;
  for (const Node& node : model.graph().nodes()) {
    const std::optional<size_t> entry = batch_entry_of(node, plan, shapes);
    if (!entry) continue;
    Facts facts = shapes.of(*node.output(0));
    if (!facts.contents) fail_change(change, node, "has sizes that cannot be inferred");
    (*facts.contents)[*entry] = size;
    traced.assume(*node.output(0), std::move(facts));
    is_measured = true;
  }
  if (!is_measured) return;
  for (const Node& node : model.graph().nodes()) {
    for (size_t i = 0; i < node.inputs().size(); ++i) {
      if (node.input(i) && (takes_as_number(node, i, plan, shapes) || loses_track(node, traced)) &&
          has_symbol(traced.of(*node.input(i)).contents, symbol))
        fail_change(change, node, "computes with the size of that axis");
    }
  }
  for (const Declaration& output : model.graph().outputs()) {
    const Facts& facts = traced.of(*output.value);
    if (!plan.placements.contains(output.value) &&
        (has_symbol(facts.contents, symbol) || has_symbol(facts.shape, symbol)))
      fail_change(change, *output.value->producer(),
                  "gives an output that follows only from the size of that axis");
  }
}

}  // namespace onnx_rewrite
