// ONNX Runtime 1.24.2 skips a Cast that only other Casts read, even with its optimizer off. Before a Cast to
// bool that matters: 0.5 comes out as true by way of int32.
#pragma once

#include <vector>

#include "analysis/assumed_range.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// A Cast to bool that may miss a conversion which turns a number into zero.
struct MisledCast {
  const Node* node = nullptr;
  ElementType read_type = ElementType::kUndefined;
  size_t losses = 0;       ///< How many such conversions lead up to it, even with the optimizer off.
  bool is_direct = false;  ///< It reads one of them, which the runtime then surely skips.
};

/// Looks through function calls, which the runtime inlines first.
std::vector<MisledCast> find_misled_casts(const Model& model, const AssumedRanges& declared);

}  // namespace onnx_rewrite
