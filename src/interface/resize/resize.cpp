#include "interface/resize/resize.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "analysis/constants/constants.h"
#include "fail.h"
#include "interface/edits.h"
#include "interface/prune.h"
#include "interface/resize/batch_edit.h"
#include "interface/resize/batch_plan.h"
#include "interface/resize/extent.h"

namespace onnx_rewrite {
namespace {

void require_changeable(const Model& model, const SizeChange& change) {
  constexpr int64_t kFirstWithBroadcasting = 7;
  const Value& input = *change.axes.front().value;
  if (is_overridable(input)) {
    fail(ErrorKind::kUsage, "--input-shape: '{}' has a default, whose size is fixed. Keep the input's shape",
         input.name());
  }
  if (change.old_size == 0 || change.size.size == 0) {
    fail(ErrorKind::kUsage, "--input-shape: a fixed size of '{}' cannot change from or to 0. Keep it",
         input.name());
  }
  if (model.graph().opset() > 0 && model.graph().opset() < kFirstWithBroadcasting) {
    fail(ErrorKind::kUnreadableInput,
         "--input-shape: a fixed size cannot change before opset {}. Export the model with a newer one",
         kFirstWithBroadcasting);
  }
}

/// A tensor has one batch axis, so a second axis of the same input starts another group.
std::vector<SizeChange> grouped(const std::vector<SizeChange>& changes) {
  std::vector<SizeChange> groups;
  for (const SizeChange& change : changes) {
    const auto group = std::ranges::find_if(groups, [&](const SizeChange& other) {
      return other.old_size == change.old_size && other.size == change.size &&
             std::ranges::count(other.axes, change.axes.front().value, &ValueAxis::value) == 0;
    });
    if (group == groups.end()) {
      groups.push_back(change);
    } else {
      group->axes.push_back(change.axes.front());
    }
  }
  return groups;
}

void change_batch(Model& model, const SizeChange& change, InterfaceMap& map, PassReport& report) {
  ShapeAnalysis shapes(model);
  const BatchPlan plan = plan_batch(model, change, shapes);
  map.batches.push_back(describe_batch(model, change, plan, shapes));
  edit_batch(model, change, plan, shapes, report);
  report.fidelity = Fidelity::kRounding;  // A kernel may sum in another order.
}

/// An axis along which nothing mixes may have sizes baked in, since those can follow as a batch's do.
void change_inner_axes(Model& model, const std::vector<SizeChange>& changes, InterfaceMap& map,
                       PassReport& report) {
  try {
    change_extents(model, changes);
    for (const SizeChange& change : changes) {
      for (const auto& [input, axis] : change.axes) map.extents.emplace(input->name(), axis);
    }
  } catch (const Error&) {
    const std::exception_ptr as_extent = std::current_exception();
    try {
      for (const SizeChange& change : changes) change_batch(model, change, map, report);
    } catch (const Error&) {
      std::rethrow_exception(as_extent);
    }
  }
}

}  // namespace

void resize_inputs(Model& model, const std::vector<SizeChange>& changes, InterfaceMap& map,
                   PassReport& report) {
  if (changes.empty()) return;
  for (const SizeChange& change : changes) {
    require_changeable(model, change);
    note_edit(report, "input", change.axes.front().value->name(),
              fmt::format("has {} in place of {} on axis {}", stated_text(change.size), change.old_size,
                          change.axes.front().axis));
  }
  std::vector<SizeChange> batches;
  std::vector<SizeChange> others;
  for (const SizeChange& group : grouped(changes))
    (group.has_first_axis() || group.old_size == 1 ? batches : others).push_back(group);
  for (SizeChange& change : others) change.is_last = batches.empty() && &change == &others.back();
  for (SizeChange& change : batches) change.is_last = &change == &batches.back();
  if (!others.empty()) change_inner_axes(model, others, map, report);
  for (const SizeChange& change : batches) change_batch(model, change, map, report);
  model.edit(model.graph()).set_inputs(present_inputs(model));
}

}  // namespace onnx_rewrite
