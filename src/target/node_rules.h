#pragma once

#include <vector>

#include "target/findings.h"
#include "target/forms.h"
#include "target/workload.h"

namespace onnx_rewrite {

/// What all the rules look at.
struct CheckContext {
  const Profile& profile;
  ShapeAnalysis& shapes;
  const Workload& workload;
  FormContext& forms;
  bool has_dynamic_inputs;
};

/// Only the judge calls it.
std::vector<Objection> apply_node_rules(const Node& node, Workload::Kind kind, const CheckContext& context);

}  // namespace onnx_rewrite
