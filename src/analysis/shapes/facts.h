#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/shapes/dim.h"
#include "ir/declaration.h"
#include "ir/tensor.h"

namespace onnx_rewrite {

using Shape = std::vector<Dim>;

/// The elements of larger tensors are not followed.
inline constexpr int64_t kMaxContents = 128;

/// What holds of a value in every run that computes it. Each field is known, or not, by itself.
struct Facts {
  ElementType type = ElementType::kUndefined;
  std::optional<Shape> shape;
  std::optional<std::vector<Dim>> contents;  ///< The elements of a small integer or bool tensor.
  TensorPtr constant;
  std::string container_type;  ///< A sequence's, map's or optional's TypeProto without shapes, serialized.
};

Facts facts_of(const TensorPtr& constant);

/// Whether the contents are followed, and are all numbers.
bool has_known_numbers(const Facts& facts);

/// Null unless the contents are all numbers, of a type that takes whole bytes.
TensorPtr tensor_of_contents(const Facts& facts);

/// What holds of a value that may be either. The dimensions that differ are unknown.
Facts either_of(const Facts& a, const Facts& b);

/// Nothing unless all are numbers.
std::optional<std::vector<int64_t>> numbers_of(std::span<const Dim> dims);

/// Likewise, of a shape or of contents that may not be known.
inline std::optional<std::vector<int64_t>> known_numbers(const std::optional<std::vector<Dim>>& dims) {
  return dims ? numbers_of(*dims) : std::nullopt;
}

/// The element count, if it is a number and at most `kMaxContents`.
std::optional<int64_t> small_count(const std::optional<Shape>& shape);

/// Gives each unknown dimension a symbol of its own, so that its copies are known to be equal, and drops
/// contents that do not fit the type or the shape.
void settle(Facts& facts);

/// `dim_of` gives each dimension that has no size.
Facts facts_of(const StatedType& stated, const std::function<Dim(const std::string& symbol)>& dim_of);

/// With the sizes that are numbers, and no symbols.
StatedType static_type_of(const Facts& facts);

}  // namespace onnx_rewrite
