// How much memory a value takes, and how many GPU bindings that is.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "analysis/shapes/facts.h"

namespace onnx_rewrite {

/// Nothing unless the type and every dimension are known, or a dimension is 0.
inline std::optional<uint64_t> byte_size(const Facts& facts) {
  if (facts.shape && std::ranges::count(*facts.shape, 0, &Dim::number) > 0) return 0;
  const auto dims = known_numbers(facts.shape);
  return dims ? raw_size(facts.type, *dims) : std::nullopt;
}

/// An empty tensor takes none, and one of unknown size counts as one.
inline uint64_t bindings_for(std::optional<uint64_t> bytes, uint64_t binding_bytes) {
  if (!bytes) return 1;
  return *bytes == 0 ? 0 : (*bytes - 1) / binding_bytes + 1;
}

}  // namespace onnx_rewrite
