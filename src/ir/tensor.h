#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/bytes.h"
#include "ir/element_type.h"

namespace onnx_rewrite {

using Dims = std::vector<int64_t>;

/// How the input held a tensor, so that it can be written back the same way. Empty for a new tensor.
struct TensorOrigin {
  std::string encoded;    ///< The TensorProto without its numbers and external-data entries.
  int payload_field = 0;  ///< The field that held the numbers.
  BytesPtr payload;       ///< That field's content. Null if there was none.
  std::string data_file;  ///< The external location, as written.
};

/// Immutable once shared. It has no name: the value that holds it does.
struct Tensor {
  ElementType type = ElementType::kUndefined;
  Dims dims;
  BytesPtr bytes;  ///< Laid out like raw_data. Null for strings and for layouts that we do not know.
  std::vector<std::string> strings;
  TensorOrigin origin;

  int64_t element_count() const;
  uint64_t byte_size() const;
};

using TensorPtr = std::shared_ptr<const Tensor>;

struct SparseTensor {
  TensorPtr values;
  TensorPtr indices;  ///< Null if there are no values.
  Dims dims;
  std::string encoded;  ///< The SparseTensorProto without its two tensors.
};

using SparseTensorPtr = std::shared_ptr<const SparseTensor>;

/// Nothing if a dimension is negative or the product overflows.
std::optional<int64_t> element_count(std::span<const int64_t> dims);

/// The length of raw_data for such a tensor. Nothing if it overflows or the type has no fixed width.
std::optional<uint64_t> raw_size(ElementType type, std::span<const int64_t> dims);

TensorPtr make_tensor(ElementType type, Dims dims, std::string raw_data);
TensorPtr make_int64_tensor(Dims dims, std::span<const int64_t> values);
TensorPtr make_float_tensor(Dims dims, std::span<const float> values);
TensorPtr make_string_tensor(Dims dims, std::vector<std::string> values);

/// Equal in type, dimensions and bits.
bool same_content(const Tensor& a, const Tensor& b);

}  // namespace onnx_rewrite
