// What lowering takes from --rules.
#pragma once

#include <vector>

#include "rewrite/pass.h"

namespace onnx_rewrite {

std::vector<Rule> user_lowering_rules(const PassOptions& options);

/// Ends a sweep in which the user's rules may have fired: imports the domains that they brought in.
void import_user_domains(Model& model, const PassOptions& options, PassReport& report);

}  // namespace onnx_rewrite
