#include "report/listings.h"

#include <fmt/ranges.h>

#include "passes/pipeline.h"
#include "report/json.h"
#include "report/layout.h"

namespace onnx_rewrite {
namespace {

std::string_view enabled_by_text(const Pass& pass) {
  if (pass.enabled_by == EnabledBy::kDefault) return "default";
  if (pass.enabled_by == EnabledBy::kTarget) return "--target";
  return pass.enabled_by == EnabledBy::kOptimize ? "-O" : "flag";
}

std::string_view kind_name(Rule::Kind kind) {
  switch (kind) {
    case Rule::Kind::kLower: return "lower";
    case Rule::Kind::kOptimize: break;
  }
  return "optimize";
}

std::string operators_text(const Json& list) {
  constexpr size_t kMostListed = 3;
  std::vector<std::string> names = list.get<std::vector<std::string>>();
  if (names.size() > kMostListed) {
    names.resize(kMostListed);
    names.emplace_back("...");
  }
  return names.empty() ? "any" : fmt::to_string(fmt::join(names, ","));
}

}  // namespace

Json pass_listing() {
  Json listing = Json::array();
  for (const Pass& pass : all_passes()) {
    listing.push_back({{"name", pass.name},
                       {"fidelity", fidelity_name(pass.fidelity)},
                       {"enabled_by", enabled_by_text(pass)},
                       {"summary", pass.summary}});
  }
  return listing;
}

Json rule_listing(std::span<const ListedRule> rules) {
  Json listing = Json::array();
  for (const ListedRule& rule : rules) {
    listing.push_back({{"name", rule.name},
                       {"pass", rule.pass->name},
                       {"kind", kind_name(rule.kind)},
                       {"fidelity", fidelity_name(rule.fidelity)},
                       {"operators", rule.operators},
                       {"summary", rule.summary}});
  }
  return listing;
}

Json target_listing(std::span<const Profile> profiles) {
  Json listing = Json::array();
  for (const Profile& profile : profiles) {
    Json sources = Json::object();
    for (const auto& [name, source] : profile.sources) sources[name] = to_json(source);
    listing.push_back({{"name", profile.name},
                       {"evidence", evidence_name(profile.was_run)},
                       {"summary", profile.summary},
                       {"sources", std::move(sources)}});
  }
  return listing;
}

std::string listing_text(const Json& listing) {
  std::vector<Row> rows;
  for (const Json& entry : listing) {
    Row& row = rows.emplace_back();
    for (const Json& value : entry) {
      if (value.is_string()) row.push_back(value.get<std::string>());
      if (value.is_array()) row.push_back(operators_text(value));
    }
  }
  return table(rows);
}

}  // namespace onnx_rewrite
