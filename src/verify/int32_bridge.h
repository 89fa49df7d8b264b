// Lets a model whose 64-bit inputs and outputs became int32 be compared with the original.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ir/model.h"
#include "runtime/run_value.h"

namespace onnx_rewrite {

class Int32Bridge {
 public:
  explicit Int32Bridge(const Model& candidate);

  /// The original's feeds in the candidate's types. Throws `RuntimeFailure` if a value does not fit.
  Feeds narrow(Feeds feeds);

  /// The candidate's output in the type of the original's.
  RunValue widen(const std::string& name, RunValue output, const RunValue& original);

  /// The inputs and outputs that were converted so far.
  std::vector<std::string> bridged() const { return {bridged_.begin(), bridged_.end()}; }

 private:
  std::set<std::string, std::less<>> int32_inputs_;
  std::set<std::string> bridged_;
};

}  // namespace onnx_rewrite
