// A copy of a model that also says how large some of its values get.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/encoded_model.h"
#include "ir/model.h"

namespace onnx_rewrite {

struct ProbedModel {
  EncodedModel model;
  std::vector<const Value*> values;
  std::vector<std::string> outputs;  ///< For each value a float: its largest finite magnitude in the run.
};

/// `is_probed` chooses among the float values of the main graph, and of every If, Loop and Scan in it.
ProbedModel with_peak_probes(const Model& model, const std::function<bool(const Value&)>& is_probed);

}  // namespace onnx_rewrite
