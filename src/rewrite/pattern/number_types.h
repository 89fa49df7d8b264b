// The type that a number in a replacement takes.
#pragma once

#include <optional>
#include <vector>

#include "ir/element_type.h"
#include "rewrite/pattern/pattern.h"

namespace onnx_rewrite::pattern {

/// What is known around a node of a replacement.
struct NeighbourTypes {
  std::vector<std::optional<ElementType>> inputs;  ///< Nothing for a number or an omitted input.
  ElementType result = ElementType::kUndefined;    ///< Of the whole pattern.
};

/// That of an input which the schema ties it to. Else that of the data if the schema allows it, else int64 or
/// float. `kUndefined` if it depends on a type that is not known.
ElementType type_of_number(const Call& call, size_t input, int64_t opset, const NeighbourTypes& types);

}  // namespace onnx_rewrite::pattern
