#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

class Value;

/// A dimension as a model states it. Both fields are empty for an anonymous dynamic one.
struct StatedDim {
  std::optional<int64_t> size;  ///< Never negative: an exporter's -1 is read as dynamic.
  std::string symbol;

  bool operator==(const StatedDim&) const = default;
};

/// A dense tensor's type as a model states it.
struct StatedType {
  ElementType element = ElementType::kUndefined;
  std::optional<std::vector<StatedDim>> shape;

  bool operator==(const StatedType&) const = default;
};

inline StatedType stated_type_of(const Tensor& tensor) {
  StatedType type{.element = tensor.type, .shape = std::vector<StatedDim>()};
  for (const int64_t dim : tensor.dims) type.shape->push_back({.size = dim});
  return type;
}

/// An entry among a graph's inputs, outputs or value_info.
struct Declaration {
  const Value* value = nullptr;    ///< Null for a value_info entry that names nothing.
  std::optional<StatedType> type;  ///< Nothing for sequences, maps and the like. May be edited.
  std::string encoded;             ///< The ValueInfoProto as read. Empty for a new entry.
};

}  // namespace onnx_rewrite
