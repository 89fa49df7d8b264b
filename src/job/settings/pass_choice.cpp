#include "job/settings/pass_choice.h"

#include <algorithm>
#include <ranges>

#include "passes/pipeline.h"

namespace onnx_rewrite {

std::optional<bool> PassChoice::by_user(const Pass& pass) const {
  if (const auto toggle = toggled.find(&pass); toggle != toggled.end()) return toggle->second;
  const bool has_option = std::ranges::count(std::views::values(given_options), &pass) > 0;
  // An edit or a conversion is part of the job, whichever passes do the rest.
  if (has_option && pass.phase != Phase::kOptimize) return true;
  if (only) return only->contains(&pass);
  if (optimize && pass.enabled_by == EnabledBy::kOptimize) return true;
  return has_option ? std::optional(true) : std::nullopt;
}

bool PassChoice::is_on(const Pass& pass) const {
  if (const std::optional<bool> choice = by_user(pass)) return *choice;
  if (const auto choice = by_target.find(&pass); choice != by_target.end()) return choice->second;
  if (pass.enabled_by == EnabledBy::kTarget) return has_target;
  return pass.enabled_by == EnabledBy::kDefault ||
         (target_optimizes && pass.enabled_by == EnabledBy::kOptimize);
}

std::vector<const Pass*> PassChoice::passes() const {
  std::vector<const Pass*> chosen;
  for (const Pass& pass : all_passes()) {
    if (is_on(pass)) chosen.push_back(&pass);
  }
  return chosen;
}

std::vector<const Pass*> PassChoice::turned_off() const {
  std::vector<const Pass*> rest;
  for (const Pass& pass : all_passes()) {
    if (!is_on(pass) && (toggled.contains(&pass) || by_target.contains(&pass))) rest.push_back(&pass);
  }
  return rest;
}

std::vector<const Pass*> PassChoice::unmentioned() const {
  std::vector<const Pass*> rest;
  for (const Pass& pass : all_passes()) {
    if (!by_user(pass) && !by_target.contains(&pass) && !is_on(pass)) rest.push_back(&pass);
  }
  return rest;
}

std::vector<std::string_view> PassChoice::lossy_by_target() const {
  std::vector<std::string_view> names;
  for (const Pass* pass : passes()) {
    if (pass->fidelity == Fidelity::kLossy && !by_user(*pass)) names.push_back(pass->name);
  }
  return names;
}

std::vector<std::string> PassChoice::warnings(const PassOptions& options) const {
  std::vector<std::string> sentences;
  if (optimize && only) sentences.emplace_back("-O has no effect, since --only names the passes");
  for (const auto& [option, pass] : given_options) {
    if (!is_on(*pass) || options.skipped_rules.contains(pass->name))
      sentences.push_back(fmt::format("--{} has no effect, since {} is turned off", option, pass->name));
  }
  for (const Pass* pass : passes()) {
    if (pass->options_warning) sentences.push_back(pass->options_warning(options));
  }
  std::erase(sentences, "");
  return sentences;
}

}  // namespace onnx_rewrite
