// Moves a model to another opset or IR version, with the same results.
//
//   opset 11: y = Unsqueeze<axes = [0]>(x)   =>   opset 13: y = Unsqueeze(x, [0])
#include <algorithm>
#include <memory>
#include <string>

#include "fail.h"
#include "io/ir_needs.h"
#include "io/model_notes.h"
#include "io/opset_import.h"
#include "io/proto/schemas.h"
#include "options/values.h"
#include "passes/convert/opset/converter.h"
#include "passes/convert/opset/history.h"
#include "passes/convert/opset/ir_version.h"
#include "passes/convert/opset/options.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace {

int64_t parse_version(const std::string& text, int64_t oldest, int64_t newest) {
  const int64_t version = parse_integer(text, oldest);
  if (version > newest)
    fail(ErrorKind::kUsage, "{} is too new. Give one from {} to {}", version, oldest, newest);
  return version;
}

void set_opset_option(PassOptions& options, const std::string& text) {
  options.edit<VersionOptions>().opset = parse_version(text, kOldestOpset, *newest_opset(""));
}

void set_ir_version_option(PassOptions& options, const std::string& text) {
  options.edit<VersionOptions>().ir_version =
      parse_version(text, opset::kOldestIrVersion, newest_ir_version());
}

std::string warn_without_version(const PassOptions& options) {
  const auto& wanted = options.get<VersionOptions>();
  if (wanted.opset || wanted.ir_version || options.target) return "";
  return "--convert-opset has no effect without --opset or --ir-version";
}

void require_convertible(const Model& model) {
  if (has_training_steps(model))
    fail(ErrorKind::kUnreadableInput,
         "the model's training steps cannot go to another opset. Export it without them");
  for_each_graph(model, [](const Graph& graph) {
    if (!is_newer_than_onnx("", graph.opset()) && graph.opset() >= 0) return;
    fail(ErrorKind::kUnreadableInput,
         "the model uses opset {}, and this release converts only up to {}. Update onnx-rewrite",
         graph.opset(), *newest_opset(""));
  });
}

bool is_at_opset(const Model& model, int64_t opset) {
  const auto is_there = [&](const Function& each) {
    return each.body->opset() == opset || each.body->opset() == 0;
  };
  return model.graph().opset() == opset && std::ranges::all_of(model.functions(), is_there);
}

/// The IR version rises first, so that new constants take its form, and falls last, when the content is
/// known.
void move_opset(Model& model, int64_t goal, const PassOptions& options, PassReport& report) {
  require_convertible(model);
  const int64_t start = model.graph().opset();
  if (goal > start && model.header().ir_version < ir_version_of_opset(goal))
    opset::move_ir_version(model, ir_version_of_opset(goal));
  if (start == 0) set_opset(model, nullptr, goal);
  opset::convert_nodes(model, goal, options, report);
  const int64_t ir_version = model.header().ir_version;
  if (goal < start && ir_version <= newest_ir_version())
    opset::move_ir_version(model, std::min(ir_version, opset::oldest_fitting_ir_version(model)));
}

void convert_versions(std::unique_ptr<Model>& model, const PassOptions& options, PassReport& report) {
  const auto& wanted = options.get<VersionOptions>();
  const int64_t first_opset = model->graph().opset();
  const int64_t first_ir_version = model->header().ir_version;
  const bool moves_opset = wanted.opset && !is_at_opset(*model, *wanted.opset);
  if (moves_opset) move_opset(*model, *wanted.opset, options, report);
  if (wanted.ir_version) {
    if (*wanted.ir_version < model->header().ir_version)
      opset::require_ir_version(*model, *wanted.ir_version);
    if (*wanted.ir_version != model->header().ir_version) opset::move_ir_version(*model, *wanted.ir_version);
  }
  // These come last, so that a replay leaves out the whole move before any one of its rules.
  const auto note = [&](std::string_view what, int64_t from, int64_t to) {
    report.applied.push_back(
        {.node = "model", .op = "model", .detail = fmt::format("went from {} {} to {}", what, from, to)});
  };
  if (moves_opset) note("opset", first_opset, *wanted.opset);
  if (model->header().ir_version != first_ir_version)
    note("IR version", first_ir_version, model->header().ir_version);
}

}  // namespace

Pass convert_opset_pass() {
  return {.name = kConvertOpset,
          .summary = "Move the model to another opset or IR version",
          .fidelity = Fidelity::kRounding,
          .phase = Phase::kPrepare,
          .rules = opset::conversion_rules(),
          .rewrite_model = convert_versions,
          .options = {{{"opset", "N", "Convert to this opset, up or down"}, set_opset_option},
                      {{"ir-version", "N", "Set the IR version, which otherwise follows the opset"},
                       set_ir_version_option}},
          .options_warning = warn_without_version};
}

}  // namespace onnx_rewrite
