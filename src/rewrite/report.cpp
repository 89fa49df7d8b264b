#include "rewrite/report.h"

#include <algorithm>
#include <utility>

namespace onnx_rewrite {

Remark remark_on(const Node& node, Reason reason) {
  return {std::string(node.label()), node.op().qualified_name(), graph_path(node.graph()),
          std::move(reason.code),    std::move(reason.detail),   std::move(reason.rule)};
}

std::string graph_path(const Graph& graph) {
  const Node* owner = graph.owner();
  if (!owner) return graph.function() ? graph.function()->op->qualified_name() : "";
  std::string path = graph_path(owner->graph());
  if (!path.empty()) path += '/';
  path += owner->label();
  for (const Attribute& attribute : owner->attributes()) {
    const auto* held = attribute.as<const Graph*>();
    if (held && *held == &graph) path += '/' + attribute.name;
  }
  return path;
}

std::vector<Remark> PassReport::unmet_limits(bool asked_for) const {
  if (!pass->enforces_limit) return {};
  std::vector<Remark> unmet = declined;
  if (!asked_for) std::erase_if(unmet, [](const Remark& remark) { return remark.code == kTargetCode; });
  return unmet;
}

void PassReport::record(const Patch& patch) {
  applied.push_back(remark_on(*patch.subject, {.detail = patch.description, .rule = patch.rule}));
  for (const auto& [other, description] : patch.other_subjects)
    applied.push_back(remark_on(*other, {.detail = description, .rule = patch.rule}));
  for (const Reason& caveat : patch.caveats)
    caveats.push_back(remark_on(*patch.subject, {caveat.code, caveat.detail, patch.rule}));
  assumptions.insert(patch.assumptions.begin(), patch.assumptions.end());
  fidelity = std::max(fidelity, patch.fidelity);
  leaves_constants |= patch.leaves_constants;
  if (!example) example = example_of(patch);
}

void PassReport::credit(std::string_view rule) {
  for (std::vector<Remark>* remarks : {&applied, &declined, &caveats}) {
    for (Remark& remark : *remarks) {
      if (remark.rule.empty()) remark.rule = rule;
    }
  }
}

void PassReport::continue_with(const PassReport& later) {
  applied.insert(applied.end(), later.applied.begin(), later.applied.end());
  if (!example) example = later.example;
  caveats.insert(caveats.end(), later.caveats.begin(), later.caveats.end());
  assumptions.insert(later.assumptions.begin(), later.assumptions.end());
  declined = later.declined;
  fidelity = std::max(fidelity, later.fidelity);
  leaves_constants |= later.leaves_constants;
  seconds += later.seconds;
}

bool PipelineReport::changed() const {
  return std::ranges::any_of(passes, [](const PassReport& report) { return !report.applied.empty(); });
}

bool PipelineReport::fired(const std::function<bool(const Pass&)>& trait) const {
  return std::ranges::any_of(
      passes, [&](const PassReport& entry) { return !entry.applied.empty() && trait(*entry.pass); });
}

Fidelity PipelineReport::fidelity() const {
  Fidelity weakest = Fidelity::kExact;
  for (const PassReport& report : passes) weakest = std::max(weakest, report.fidelity);
  return weakest;
}

}  // namespace onnx_rewrite
