#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "ir/tensor.h"

namespace onnx_rewrite {

class Graph;

/// Inside a function: the value is whatever the caller gives for the function's attribute `name`.
struct AttributeReference {
  std::string name;
  int type = 0;  ///< ONNX's AttributeProto.AttributeType.
};

/// `std::monostate` is a kind that no pass reads, such as a type. It survives in `Attribute::encoded`.
using AttributeValue =
    std::variant<std::monostate, AttributeReference, int64_t, float, std::string, TensorPtr, SparseTensorPtr,
                 const Graph*, std::vector<int64_t>, std::vector<float>, std::vector<std::string>,
                 std::vector<TensorPtr>, std::vector<SparseTensorPtr>, std::vector<const Graph*>>;

/// To change an attribute, make a new one: where `encoded` is set, the writer trusts it.
struct Attribute {
  std::string name;
  AttributeValue value;
  std::string encoded;  ///< The AttributeProto as read, without its tensors and graphs.

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&value);
  }
};

}  // namespace onnx_rewrite
