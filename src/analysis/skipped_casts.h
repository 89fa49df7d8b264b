// ONNX Runtime 1.24.2 skips a Cast that only other Casts read, even with its optimizer off. Before a Cast to
// bool that matters: 0.5 comes out as true by way of int32.
#pragma once

#include <utility>
#include <vector>

#include "analysis/ranges/assumed_range.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// From one type to another.
using Conversion = std::pair<ElementType, ElementType>;

/// A Cast to bool that may miss a conversion which turns a number into zero.
struct MisledCast {
  const Node* node = nullptr;
  ElementType read_type = ElementType::kUndefined;
  std::vector<Conversion> losses;  ///< Those that lead up to it even with the optimizer off.
  bool is_direct = false;          ///< The two stand alone, so the runtime surely skips the first.
};

/// Looks through function calls, which the runtime inlines first.
std::vector<MisledCast> find_misled_casts(const Model& model, const AssumedRanges& declared);

}  // namespace onnx_rewrite
