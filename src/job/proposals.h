// The flags that are worth trying on a model that its target rejects.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "job/rewrite_job.h"

namespace onnx_rewrite {

/// What the choice of flags depends on.
struct ModelTraits {
  bool has_functions = false;
  std::set<ElementType> quantized_types;
  std::vector<std::string> int64_inputs;
};

ModelTraits traits_of(const Model& model);

struct Proposal {
  std::string flags;
  RewriteRequest request;  ///< With those flags, and without the paths of the models.
};

/// The mildest first.
std::vector<Proposal> propose_flags(const RewriteRequest& request, const ModelTraits& traits,
                                    const TargetReport& report);

}  // namespace onnx_rewrite
