// Lets a model whose inputs and outputs became int32 or float16 be compared with the original.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ir/model.h"
#include "runtime/run_value.h"

namespace onnx_rewrite {

/// Whether a pass may give an input or output of the first type the second.
bool is_narrowed(ElementType wide, ElementType narrow);

/// Between two such types, in either direction. Integers are clamped, and floats are rounded.
TensorPtr retyped(const TensorPtr& tensor, ElementType type);

class TypeBridge {
 public:
  explicit TypeBridge(const Model& candidate);

  /// The original's feeds in the candidate's types. Throws `RuntimeFailure` if an integer does not fit.
  Feeds narrow(Feeds feeds);

  /// The candidate's output in the type of the original's.
  RunValue widen(const std::string& name, RunValue output, const RunValue& original);

  /// The inputs and outputs that were converted so far.
  std::vector<std::string> bridged() const { return {bridged_.begin(), bridged_.end()}; }

 private:
  std::map<std::string, ElementType, std::less<>> input_types_;
  std::set<std::string> bridged_;
};

}  // namespace onnx_rewrite
