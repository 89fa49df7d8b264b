// A node that could read a tensor after an upload has overwritten it is made to wait for that upload.
// src/target/uploads.h describes the race.
//
//   u = Cast<float>(ids)        u = Cast<float>(ids)
//   y = Exp(v)             =>   y = Exp(Where(Greater(u[0], u[0]), v, v))
#include <algorithm>

#include "analysis/shapes/buffers.h"
#include "ir/order.h"
#include "passes/lower/operators/replacement.h"
#include "rewrite/apply/applier.h"
#include "rewrite/apply/obstacles.h"
#include "rewrite/lowering/target_guard.h"
#include "rewrite/report.h"
#include "target/uploads.h"

namespace onnx_rewrite {
namespace {

constexpr ElementType kFloat = ElementType::kFloat;

/// The way to an upload's first element. A Reshape makes no new tensor, but the target may lack it.
enum class Route { kReshape, kAxisByAxis };

/// A false that follows from the upload. It is a scalar, as those take part in no race.
Operand false_after(lower::Replacement& to, const Value& upload, Route route) {
  const ElementType type = to.type(upload) == ElementType::kBool ? kFloat : to.type(upload);
  const bool may_be_empty = !byte_size(to.shapes.of(upload));
  const bool flattens = route == Route::kReshape || may_be_empty;
  Operand first = to.cast(&upload, type);
  if (flattens && to.rank(upload) != 1) first = to.reshape(first, {-1});
  if (may_be_empty) first = to.concat({first, to.list({0}, type)}, 0);
  for (int64_t rank = flattens ? 1 : to.rank(upload); rank > 0; --rank)
    first = to.gather(first, to.scalar(0, ElementType::kInt32), 0);
  return to.call("Greater", {first, first});
}

/// The same numbers, from a node that follows from a false `condition`. There is no Where of booleans.
Operand after_upload(lower::Replacement& to, const Value& value, Operand condition) {
  if (to.type(value) != ElementType::kBool) return to.call("Where", {condition, &value, &value});
  const Operand zero = to.cast(condition, kFloat);
  return to.call("Greater", {to.call("Where", {&value, to.call("Exp", {zero}), zero}), zero});
}

/// A reader that waits already does so for one more upload through its scalar. Another node between it and
/// the victim would be a reader that waits for only one, and so on for ever.
const Value& operand_to_delay(const UploadRace& race, ShapeAnalysis& shapes) {
  const ValueList operands = race.reader->is("Where") ? race.reader->inputs() : ValueList();
  const auto scalar = std::ranges::find_if(operands, [&](const Value* operand) {
    return operand && shapes.rank(*operand) == 0 && operand->producer() &&
           operand->producer()->is_one_of({"Exp", "Greater", "Where"});
  });
  return scalar == operands.end() ? *race.victim : **scalar;
}

/// The other readers of the value in the reader's idiom.
std::vector<const Node*> fellow_readers(const UploadRace& race, const Value& value, Idioms& idioms) {
  std::vector<const Node*> fellows;
  const std::string_view idiom = idioms.containing(*race.reader);
  for (const Use& use : idiom.empty() ? std::span<const Use>() : value.uses()) {
    if (use.node && use.node != race.reader && &use.node->graph() == &race.reader->graph() &&
        idioms.containing(*use.node) == idiom && std::ranges::count(fellows, use.node) == 0 &&
        is_still_open({race.upload, race.victim, use.node}))
      fellows.push_back(use.node);
  }
  return fellows;
}

Outcome wait_for_upload(const UploadRace& race, Route route, Context& context) {
  return lower::refusing_on_decline([&] {
    lower::Replacement to(*race.reader, context);
    to.require_opset(9);
    if (!race.reader->subgraphs().empty())
      lower::refuse("unsupported-form", "it has subgraphs, and cannot wait for '{}'", race.upload->name());
    const Value& delayed = operand_to_delay(race, to.shapes);
    NewNode reader = to.copy();
    const Operand later = after_upload(to, delayed, false_after(to, *race.upload, route));
    std::ranges::replace(reader.inputs, &delayed, later, &Operand::existing);
    // A runtime fuses an idiom only if all its nodes read the same value.
    for (const Node* other : fellow_readers(race, delayed, context.idioms)) {
      NewNode twin = to.clone_and_replace(*other);
      std::ranges::replace(twin.inputs, &delayed, later, &Operand::existing);
      to.add(std::move(twin));
    }
    if (race.reader->is("Identity")) {
      to.give(reader.inputs.front());
    } else {
      to.become(std::move(reader));
    }
    return std::move(to).outcome();
  });
}

Outcome find_wait(const UploadRace& race, TargetGuard& guard, Context& context) {
  std::optional<Refusal> first_refusal;
  for (const Route route : {Route::kReshape, Route::kAxisByAxis}) {
    Outcome outcome = wait_for_upload(race, route, context);
    const auto* patch = std::get_if<Patch>(&outcome);
    std::optional<Refusal> refusal = patch ? find_obstacle(*patch) : std::get<Refusal>(outcome);
    if (!refusal) refusal = guard.find_harm(*patch);
    if (!refusal) return outcome;
    if (!first_refusal) first_refusal = std::move(refusal);
  }
  return *first_refusal;
}

/// Returns whether it changed the model.
bool settle_races_once(Model& model, Applier& applier, const PassOptions& options, PassReport& report) {
  DraftSpace drafts(model);
  ShapeAnalysis shapes(model);
  TargetGuard guard(drafts, *options.target, shapes);
  GrowthBudget growth(0);
  Context context(options, shapes, growth);
  const size_t applied_before = report.applied.size();
  report.declined.clear();
  for (const UploadRace& race : find_upload_races(guard.judge(), shapes)) {
    if (!is_still_open(race)) continue;
    Outcome outcome = find_wait(race, guard, context);
    auto* patch = std::get_if<Patch>(&outcome);
    if (!patch) {
      report.declined.push_back(remark_on(*race.reader, std::get<Refusal>(std::move(outcome))));
      continue;
    }
    patch->description = fmt::format("waits until '{}' is uploaded", race.upload->name());
    // Names that came from the reader would grow with each wait that is put before it.
    for (NewValue& value : patch->values) value.name_hint = fmt::format("{}/wait", race.upload->name());
    report.record(*patch);
    const Workload::Kind kind = guard.kind_of(*patch);
    guard.note_applied(applier.apply(*patch), kind);
  }
  if (report.applied.size() == applied_before) return false;
  for_each_graph(model, [&](const Graph& graph) { sort_topologically(model.edit(graph)); });
  return true;
}

void order_uploads(std::unique_ptr<Model>& model, const PassOptions& options, PassReport& report) {
  constexpr int kMostRounds = 256;
  if (!options.target || !is_set_to(options.target->limits.ordered_uploads, false)) return;
  Applier applier(*model);
  for (int round = 0; round < kMostRounds && settle_races_once(*model, applier, options, report); ++round) {
  }
}

}  // namespace

Pass order_uploads_pass() {
  return {.name = "order-uploads",
          .summary = "Keep a copy from the fallback from overwriting a tensor in use",
          .enabled_by = EnabledBy::kTarget,
          .phase = Phase::kSchedule,
          .rewrite_model = order_uploads};
}

}  // namespace onnx_rewrite
