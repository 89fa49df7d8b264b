#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

/// What goes into a model or comes out of it. An optional is its content, or `kAbsent`.
struct RunValue {
  enum class Kind { kTensor, kSequence, kMap, kAbsent };

  Kind kind = Kind::kTensor;
  TensorPtr tensor;
  std::vector<RunValue> items;  ///< A sequence's elements, or a map's keys and values as two tensors.
};

using Feeds = std::map<std::string, RunValue>;

/// For another process of this program.
void serialize(const RunValue& value, std::string& bytes);

/// Takes the first value off `bytes`.
RunValue take_run_value(std::string_view& bytes);

}  // namespace onnx_rewrite
