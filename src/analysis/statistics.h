#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "ir/model.h"

namespace onnx_rewrite {

/// Counts over all graphs and functions of a model.
struct Statistics {
  int64_t nodes = 0;
  std::map<std::string, int64_t> operators;  ///< By qualified name.
  int64_t initializers = 0;
  uint64_t weight_bytes = 0;  ///< Of initializers and Constant nodes.
};

Statistics measure(const Model& model);

}  // namespace onnx_rewrite
