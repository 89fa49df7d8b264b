// The bridge to ONNX's inliner. The weights stay where they are.
#pragma once

#include <memory>
#include <set>
#include <stdexcept>
#include <vector>

#include "ir/model.h"

namespace onnx_rewrite {

/// One level of inlining: the functions' own calls are left as they are.
struct InlineStep {
  std::set<const Function*> inlined;
  std::set<const Function*> dropped;  ///< The definitions that the result goes without.
  Opsets opsets;                      ///< The model's, and those of other domains that the functions bring.

  /// Convert the functions from their version of the default domain to the model's. Without this,
  /// their operators have to mean the same at both.
  bool converts = false;
  std::vector<Declaration> call_types;  ///< Of the calls' inputs and outputs, which the converter needs.
};

class InlineError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Replaces the calls in the main graph and its subgraphs. Throws InlineError if ONNX cannot.
std::unique_ptr<Model> inline_calls(const Model& model, const InlineStep& step);

}  // namespace onnx_rewrite
