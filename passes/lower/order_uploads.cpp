// A node that could read a tensor after an upload has overwritten it is made to wait for that upload.
// src/target/uploads.h describes the race.
//
//   u = Cast<float>(ids)        u = Cast<float>(ids)
//   y = Exp(v)             =>   y = Exp(Where(Greater(u, u), v, v))
#include <algorithm>

#include "analysis/same_shape.h"
#include "ir/order.h"
#include "ops/builders.h"
#include "passes/lower/operators/replacement.h"
#include "rewrite/applier.h"
#include "rewrite/lowering/target_guard.h"
#include "rewrite/obstacles.h"
#include "rewrite/report.h"
#include "target/uploads.h"

namespace onnx_rewrite {
namespace {

/// Each upload needs its node once.
Operand call_once(lower::Replacement& to, NewNode node) {
  const Value* first = node.inputs.front().existing;
  for (const Use& use : first ? first->uses() : std::span<const Use>()) {
    const bool is_same = use.node && use.node->is(node.op) && &use.node->graph() == &to.node.graph() &&
                         use.node != &to.node &&
                         std::ranges::equal(use.node->inputs(), node.inputs, {}, {}, &Operand::existing);
    if (is_same && (node.op != "Cast" || to.type(*use.node->output(0)) == ElementType::kFloat))
      return use.node->output(0);
  }
  return to.call(std::move(node));
}

bool is_part_of_a_wait(const Node& node) {
  return (node.is("Greater") && node.input(0) == node.input(1)) ||
         (node.is("Where") && node.input(1) == node.input(2));
}

/// Something that follows from the upload, and can be broadcast against the victim in every run.
/// What has the upload's shape may race with other uploads, so among waits it is a scalar.
Operand token_of(lower::Replacement& to, const UploadRace& race) {
  if (!is_part_of_a_wait(*race.reader) && !is_part_of_a_wait(*race.victim->producer()) &&
      have_same_shape(*race.upload, *race.victim, to.shapes))
    return race.upload;
  constexpr ElementType kFloat = ElementType::kFloat;
  const Operand never_empty =
      to.concat({to.reshape(to.cast(race.upload, kFloat), {-1}), to.list({0}, kFloat)}, 0);
  return to.gather(never_empty, to.scalar(0, ElementType::kInt32), 0);
}

/// The victim's numbers, from a node that reads it and follows from the upload.
Operand after_upload(lower::Replacement& to, const UploadRace& race) {
  const Operand token = token_of(to, race);
  if (to.type(*race.victim) != ElementType::kBool)
    return to.call("Where", {call_once(to, {"Greater", {token, token}}), race.victim, race.victim});
  const Operand numbers = token.existing ? call_once(to, cast_node(to, token, ElementType::kFloat)) : token;
  const Operand positive = call_once(to, {"Exp", {numbers}});
  return to.call("Greater", {to.call("Where", {race.victim, positive, numbers}), numbers});
}

Outcome wait_for_upload(const UploadRace& race, Context& context) {
  return lower::refusing_on_decline([&] {
    lower::Replacement to(*race.reader, context);
    to.require_opset(9);
    const auto is_on_gpu = [&](const Value* value, const char* op) {
      return supports(*context.options.target, to.type(*value) == ElementType::kBool ? "Cast" : op,
                      to.type(*value));
    };
    if (!is_on_gpu(race.upload, "Greater") || !is_on_gpu(race.victim, "Where") ||
        !race.reader->subgraphs().empty())
      lower::refuse("unsupported-type", "no node of the target can read both '{}' and '{}'",
                    race.upload->name(), race.victim->name());
    NewNode reader = to.copy();
    std::ranges::replace(reader.inputs, race.victim, after_upload(to, race), &Operand::existing);
    if (race.reader->is("Identity")) {
      to.give(reader.inputs.front());
    } else {
      to.become(std::move(reader));
    }
    return std::move(to).outcome();
  });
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
    Outcome outcome = wait_for_upload(race, context);
    auto* patch = std::get_if<Patch>(&outcome);
    std::optional<Refusal> refusal = patch ? find_obstacle(*patch) : std::get<Refusal>(outcome);
    if (!refusal) refusal = guard.find_harm(*patch);
    if (refusal) {
      report.declined.push_back(remark_on(*race.reader, *std::move(refusal)));
      continue;
    }
    patch->description = fmt::format("waits until '{}' is uploaded", race.upload->name());
    report.record(*patch);
    const Workload::Kind kind = guard.kind_of(*patch);
    guard.note_applied(applier.apply(*patch), kind);
  }
  if (report.applied.size() == applied_before) return false;
  for_each_graph(model, [&](const Graph& graph) { sort_topologically(model.edit(graph)); });
  return true;
}

void order_uploads(std::unique_ptr<Model>& model, const PassOptions& options, PassReport& report) {
  constexpr int kMostRounds = 64;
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
