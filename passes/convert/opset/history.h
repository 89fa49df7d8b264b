// What each version of each operator changed, and what makes up for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "passes/convert/opset/rules.h"
#include "rewrite/rule.h"

namespace onnx_rewrite::opset {

/// The rule for a node that only loses an attribute or an operand that said nothing.
inline constexpr std::string_view kDropDefaults = "opset-defaults";

/// Between `opset` and the one before. Where a direction has no function, the node means the same as long as
/// it fits the other schema.
struct Change {
  int64_t opset = 0;
  std::string_view operators;  ///< With spaces between them.
  std::string_view rule = kDropDefaults;
  Convert* up = nullptr;
  Convert* down = nullptr;
};

/// Nothing if nobody has reviewed what that opset did to the operator.
std::optional<Change> find_change(std::string_view op, int64_t opset);

/// Refuses a node that has a mode which came with `opset`.
void require_older_modes(const Conversion& to, int64_t opset);

/// For the listing. They have no function, since the driver does not run them.
std::vector<Rule> conversion_rules();

Fidelity fidelity_of(std::string_view rule);

}  // namespace onnx_rewrite::opset
