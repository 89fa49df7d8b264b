// What `passes`, `rules` and `targets` list.
#pragma once

#include <span>
#include <string>

#include "job/rule_list.h"
#include "report/json_fwd.h"

namespace onnx_rewrite {

Json pass_listing();
Json rule_listing(std::span<const ListedRule> rules);
Json target_listing(std::span<const Profile> profiles);

/// A line for each entry, with a column for each field that is text or a list of operators.
std::string listing_text(const Json& listing);

}  // namespace onnx_rewrite
